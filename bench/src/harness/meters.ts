/** Awaits `step` `count` times in a row, and gives how long each took in microseconds. */
export async function timeEach(count: number, step: (index: number) => unknown): Promise<number[]> {
  const times: number[] = [];
  for (let index = 0; index < count; index++) {
    const start = performance.now();
    await step(index);
    times.push((performance.now() - start) * 1000);
  }
  return times;
}

/** Returns a function that gives the CPU time of all this process's threads since now, in percent of a core. */
export function startCpuMeter(): () => number {
  const start = performance.now();
  const before = process.cpuUsage();
  return () => {
    const { user, system } = process.cpuUsage(before);
    return (100 * (user + system)) / ((performance.now() - start) * 1000);
  };
}

/** Awaits `work`, which does `count` things, and gives the microseconds that it took for each. */
export async function timePer(count: number, work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return ((performance.now() - start) * 1000) / count;
}
