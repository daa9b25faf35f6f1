import { strictEqual } from 'node:assert';
import { createHook } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Stream } from 'gpu-streams';
import { type Bench, defineSuite, startCpuMeter, timePer } from '../harness/index.js';
import { loadWorkload, type Workload } from '../support/workload.js';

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

  for (const ms of [0, 5, 5, 5, 5, 0]) await work.spin(ms);
  await pause(50);
  fired = 0;
  const cpuSinceStart = startCpuMeter();
  await pause(500);
  const cpu = cpuSinceStart();
  hook.disable();
  await work.checkSpins();
  bench.target('Idle, timers that fired or are still set', fired + timers.size, {
    atMost: 0,
    unit: 'timers',
  });
  // The meter counts the driver's and V8's threads and its own wake-up, so it never reads zero.
  bench.target('Idle, CPU', cpu, { atMost: 0.5, unit: '% of a core' });
}

async function pooledAlloc(bench: Bench) {
  const { device } = bench;
  const count = 10_000;
  const { liveBytes } = device.stats();
  const allocAndClose = () => {
    for (let index = 0; index < count; index++) device.alloc('f32', 1024).close();
  };
  const title = 'Pooled alloc and close';
  const result = await bench.compare({
    title,
    metrics: { time: 'µs' },
    rounds: 20,
    contestants: { 'gpu-streams': async () => ({ time: await timePer(count, allocAndClose) }) },
  });
  strictEqual(device.stats().liveBytes, liveBytes);
  bench.target(title, result('gpu-streams', 'time').median, { atMost: 1, unit: 'µs' });
}

/** Holds `measure` at two sizes against each other. It gives the microseconds from queueing to the end, per command. */
async function scaling(
  bench: Bench,
  what: string,
  small: number,
  large: number,
  measure: (size: number) => Promise<number>,
) {
  const [few, many] = [small, large].map((size) => size.toLocaleString('en-US'));
  const result = await bench.compare({
    title: `Cost of a command by ${what}`,
    metrics: { time: 'µs' },
    rounds: 3,
    contestants: {
      [`gpu-streams, ${few}`]: async () => ({ time: await measure(small) }),
      [`gpu-streams, ${many}`]: async () => ({ time: await measure(large) }),
    },
  });
  const ratio = result(`gpu-streams, ${many}`, 'time').median / result(`gpu-streams, ${few}`, 'time').median;
  bench.target(`Cost of a command, ${many} over ${few} ${what}`, ratio, { atMost: 1.3 });
}

/** Queues commands behind a callback on each stream, so that all are pending at once, and then lets them run. */
async function queueHeld(streams: Stream[], queue: () => void): Promise<void> {
  let release = () => {};
  const gate = new Promise<void>((resolve) => {
    release = resolve;
  });
  for (const stream of streams) stream.addCallback(() => gate);
  queue();
  release();
  await Promise.all(streams.map((stream) => stream.synchronize()));
}

async function byPendingCommands(work: Workload, count: number): Promise<number> {
  const time = await timePer(count, () =>
    queueHeld([work.stream], () => {
      for (let launch = 0; launch < count; launch++) work.accumulate();
    }),
  );
  await work.checkSum(count);
  return time;
}

/** Launches on each stream in turn. Each writes a buffer of its own, and all read the same two. */
async function byStreams(work: Workload, streams: Stream[], count: number): Promise<number> {
  const lanes = streams.map((stream) => ({ stream, sum: work.newSum() }));
  const passes = count / lanes.length;
  await work.stream.synchronize();
  const time = await timePer(count, () => {
    for (let pass = 0; pass < passes; pass++)
      for (const { stream, sum } of lanes) work.accumulate(stream, sum);
    return Promise.all(streams.map((stream) => stream.synchronize()));
  });
  for (const { sum } of lanes) {
    await work.checkSum(passes, sum);
    sum.close();
  }
  return time;
}

/** Keeps a launch pending on every element of one buffer, neighbours being on different streams. */
async function byViews(work: Workload, streams: Stream[], length: number, count: number): Promise<number> {
  using buffer = work.stream.device.alloc('i32', length);
  await work.stream.fill(buffer, 0);
  const views = Array.from({ length }, (_, index) => buffer.subarray(index, index + 1));
  const passes = count / length;
  const launchOnAll = () => {
    for (const [index, view] of views.entries()) work.accumulate(streams[index % streams.length], view);
  };
  const time = await timePer(count, async () => {
    for (let pass = 0; pass < passes; pass++) await queueHeld(streams, launchOnAll);
  });
  await work.checkSum(passes, buffer);
  return time;
}

export default defineSuite({
  title: 'Idling, allocation, and how the cost of a command scales',
  async run(bench) {
    const work = await loadWorkload(bench.device);
    await idle(bench, work);
    await pooledAlloc(bench);

    const scale = bench.quick ? 1 : 10;
    const streams = Array.from({ length: 64 }, () => bench.device.createStream());
    await scaling(bench, 'pending commands', 1000 * scale, 10_000 * scale, (size) =>
      byPendingCommands(work, size),
    );
    await scaling(bench, 'streams', 4, 64, (size) => byStreams(work, streams.slice(0, size), 1280 * scale));
    await scaling(bench, 'pending views of one buffer', 100, 1000, (size) =>
      byViews(work, streams.slice(0, 4), size, 1000 * scale),
    );
  },
});
