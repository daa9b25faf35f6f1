import { strictEqual } from 'node:assert';
import { createHook } from 'node:async_hooks';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Bench, CORE, defineSuite, measurePer, startCpuMeter } from '../harness/index.js';
import { MIB } from '../support/data.js';
import { createBatchingStream, loadWorkload, type Workload } from '../support/workload.js';

/** The other threads of this process that are running or waiting for a core. */
function runningThreads(): string[] {
  const isRunning = (id: string) => /\) R /.test(readFileSync(`/proc/self/task/${id}/stat`, 'latin1'));
  return readdirSync('/proc/self/task').filter((id) => Number(id) !== process.pid && isRunning(id));
}

/** Gives work to every thread and timer that the library has. */
async function exercise({ device }: Bench, work: Workload) {
  for (const stream of [work.stream, createBatchingStream(device) ?? work.stream]) {
    work.launchSteps(stream, 2000);
    await work.checkSteps(2000);
  }
  using buffer = await device.allocAsync('u8', 16 * MIB);
  await work.stream.fill(buffer, 1);
  await work.stream.write(buffer, await work.stream.read(buffer));
  for (const ms of [0, 5, 5, 5, 5, 0]) await work.spin(ms);
}

async function idle(bench: Bench, work: Workload) {
  const timers = new Set<number>();
  let fired = 0;
  let ownTimer = false;
  const hook = createHook({
    init(id, type) {
      if (!ownTimer && (type === 'Timeout' || type === 'Immediate')) timers.add(id);
    },
    before(id) {
      if (timers.has(id)) fired++;
    },
    destroy: (id) => void timers.delete(id),
  }).enable();
  const pause = (ms: number) => {
    ownTimer = true;
    const paused = sleep(ms);
    ownTimer = false;
    return paused;
  };

  await exercise(bench, work);
  globalThis.gc?.(); // Or V8 would collect this garbage while the library is idle.
  await pause(100);
  fired = 0;
  const runningBefore = runningThreads();
  const cpuSinceStart = startCpuMeter();
  await pause(500);
  const cpu = cpuSinceStart();
  const spinning = runningThreads().filter((id) => runningBefore.includes(id)).length;
  hook.disable();
  await work.checkSpins();
  bench.target('Idle, timers that fired or are still set', fired + timers.size, {
    atMost: 0,
    unit: 'timers',
  });
  // The meter counts the driver's and V8's threads and its own wake-up, so it never reads zero.
  bench.record('Idle, CPU', CORE, cpu);
  bench.target('Idle, CPU', cpu, { atMost: 0.5, unit: CORE });
  bench.target('Idle, threads that kept running', spinning, { atMost: 0, unit: 'threads' });
}

async function pooledAlloc(bench: Bench) {
  const { device } = bench;
  const count = 10_000;
  await device.synchronize();
  const { liveBytes } = device.stats();
  const allocAndClose = () => {
    for (let index = 0; index < count; index++) device.alloc('f32', 1024).close();
  };
  const title = 'Pooled alloc and close';
  const result = await bench.compare({
    title,
    metrics: { time: 'µs', CPU: CORE },
    rounds: 20,
    contestants: { 'gpu-streams': () => measurePer(count, allocAndClose) },
  });
  strictEqual(device.stats().liveBytes, liveBytes);
  bench.target(title, result('gpu-streams', 'time').median, { atMost: 1, unit: 'µs' });
}

export default defineSuite({
  title: 'Idling and allocation',
  async run(bench) {
    if (bench.wants('Idle')) await idle(bench, await loadWorkload(bench.device));
    await pooledAlloc(bench);
  },
});
