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

/** The longest time in milliseconds between two turns of the event loop while `task` runs. Calls `tick` each millisecond. */
export async function longestHold(task: () => Promise<unknown>, tick = () => {}): Promise<number> {
  let longest = 0;
  let lastTurn = performance.now();
  const endTurn = () => {
    const now = performance.now();
    longest = Math.max(longest, now - lastTurn);
    lastTurn = now;
  };
  let watcher = setImmediate(function watch() {
    endTurn();
    watcher = setImmediate(watch);
  });
  const ticker = setInterval(tick, 1);
  try {
    await task();
    endTurn();
    return longest;
  } finally {
    clearImmediate(watcher);
    clearInterval(ticker);
  }
}
