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

/** The unit of the metric `CPU`, which every comparison has. */
export const CORE = '% of a core';

/** Adds the metric `CPU` to the samples that `measure` gives: the use of all this process's threads while it ran. */
export async function withCpu<Samples>(measure: () => Promise<Samples>): Promise<Samples & { CPU: number }> {
  const cpuSinceStart = startCpuMeter();
  return { ...(await measure()), CPU: cpuSinceStart() };
}

/** Awaits `work`, which does `count` things, and gives the microseconds that it took for each. */
export async function timePer(count: number, work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return ((performance.now() - start) * 1000) / count;
}

/** What `timeEach` gives as the metric `time`, with the metric `CPU`. */
export function measureEach(count: number, step: (index: number) => unknown) {
  return withCpu(async () => ({ time: await timeEach(count, step) }));
}

/** What `timePer` gives as the metric `time`, with the metric `CPU`. */
export function measurePer(count: number, work: () => unknown) {
  return withCpu(async () => ({ time: await timePer(count, work) }));
}
