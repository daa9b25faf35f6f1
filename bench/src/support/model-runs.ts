// Measures of a model on CUDA that both runtimes share.

import { setTimeout as sleep } from 'node:timers/promises';
import type { DeviceBuffer, Stream } from 'gpu-streams';
import type { Model } from 'gpu-streams/models';
import { type Bench, measureEach, timePer } from '../harness/index.js';
import { longestTick } from './models.js';

/** V8 takes about this many runs to optimise their code, as it has in a server. */
export const WARM_UP_RUNS = 5000;

/** Times runs that each make their outputs, and are each awaited until the device has finished them. */
export function awaitedRuns(model: Model, stream: Stream, inputs: DeviceBuffer[], count: number) {
  return measureEach(count, async () => {
    const run = model.run(stream, inputs);
    for (const output of await run) output.close();
    await run.event;
  });
}

/** The same with outputs that are made once, as those of a graph in Python are. */
export async function awaitedRunsInto(model: Model, stream: Stream, inputs: DeviceBuffer[], count: number) {
  const into = await model.run(stream, inputs);
  const samples = await measureEach(count, () => model.run(stream, inputs, { into }).event);
  for (const output of into) output.close();
  return samples;
}

/** Runs a loaded model three times on each of these new sets of shapes, while another stream awaits a fill each millisecond. */
export async function meetNewShapes(
  bench: Bench,
  title: string,
  model: Model,
  sets: number[][][],
): Promise<void> {
  const { device } = bench;
  using stream = device.createStream();
  using other = device.createStream();
  using small = await device.allocAsync('u8', 4096);
  const fills: number[] = [];
  let isOver = false;
  const filling = (async () => {
    for (; !isOver; await sleep(1)) fills.push((await timePer(1, () => other.fill(small, 1))) / 1000);
  })();
  const firstRuns: number[] = [];
  const hold = await longestTick(async () => {
    for (const shapes of sets) {
      const inputs = await Promise.all(
        model.inputs.map(({ dtype }, i) => device.allocAsync(dtype ?? 'u8', shapes[i] ?? [])),
      );
      firstRuns.push(((await awaitedRuns(model, stream, inputs, 3)).time[0] as number) / 1000);
      for (const input of inputs) input.close();
    }
  }).finally(() => {
    isOver = true;
  });
  await filling;
  bench.record(`${title}, the first run with a new shape`, 'ms', firstRuns);
  const { p99 } = bench.record(`${title}, another stream's fill meanwhile`, 'ms', fills);
  bench.target(`${title}, p99 of another stream's fill during new shapes`, p99, { atMost: 10, unit: 'ms' });
  bench.target(`${title}, longest gap of a 1 ms timer during new shapes`, hold, { atMost: 5, unit: 'ms' });
}
