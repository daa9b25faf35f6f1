// Ways to queue many launches. Each measures the microseconds from queueing to the end, for one launch.
import type { Stream } from 'gpu-streams';
import { measurePer } from '../harness/index.js';
import type { Workload } from './workload.js';

/** Queues commands behind a callback on each stream, so that all are pending at once, and then lets them run. */
export async function queueHeld(streams: Stream[], queue: () => void): Promise<void> {
  let release = () => {};
  const gate = new Promise<void>((resolve) => {
    release = resolve;
  });
  for (const stream of streams) stream.addCallback(() => gate);
  queue();
  release();
  await Promise.all(streams.map((stream) => stream.synchronize()));
}

export async function byPendingCommands(work: Workload, count: number) {
  const samples = await measurePer(count, () =>
    queueHeld([work.stream], () => {
      for (let launch = 0; launch < count; launch++) work.accumulate();
    }),
  );
  await work.checkSum(count);
  return samples;
}

/** Launches on each stream in turn. Each writes a buffer of its own, and all read the same two. */
export async function byStreams(work: Workload, streams: Stream[], count: number) {
  const lanes = streams.map((stream) => ({ stream, sum: work.newSum() }));
  const passes = count / lanes.length;
  await work.stream.synchronize();
  const samples = await measurePer(count, () => {
    for (let pass = 0; pass < passes; pass++)
      for (const { stream, sum } of lanes) work.accumulate(stream, sum);
    return Promise.all(streams.map((stream) => stream.synchronize()));
  });
  for (const { sum } of lanes) {
    await work.checkSum(passes, sum);
    sum.close();
  }
  return samples;
}

/** Keeps a launch pending on every element of one buffer, neighbours being on different streams. */
export async function byViews(work: Workload, streams: Stream[], length: number, count: number) {
  using buffer = work.stream.device.alloc('i32', length);
  await work.stream.fill(buffer, 0);
  const views = Array.from({ length }, (_, index) => buffer.subarray(index, index + 1));
  const passes = count / length;
  const launchOnAll = () => {
    for (const [index, view] of views.entries()) work.accumulate(streams[index % streams.length], view);
  };
  const samples = await measurePer(count, async () => {
    for (let pass = 0; pass < passes; pass++) await queueHeld(streams, launchOnAll);
  });
  await work.checkSum(passes, buffer);
  return samples;
}
