// Runs in the worker threads of `dataset.map`.

import { move, transferableSymbol, valueSymbol } from 'piscina';
import { isObject, show, type TypedArray } from '#support';
import { mapperOf, type Outcome, type WorkerTask } from './map-task.js';
import { copySample, writersOf } from './sample.js';

export default async function run(task: WorkerTask): Promise<unknown> {
  const { default: transform } = await import(task.module);
  if (typeof transform !== 'function')
    throw new TypeError(
      `Expected the default export of ${task.module} to be a function, but got ${show(transform)}`,
    );
  const map = mapperOf(transform, task);
  const writers = task.fields && writersOf(task.fields);
  const outcomes: Outcome[] = [];
  const buffers: ArrayBufferLike[] = [];
  for (const [at, index] of task.indices.entries()) {
    let isMisfit = false;
    try {
      const result = await map(at);
      isMisfit = true;
      const sample = copySample(result, index, writers);
      for (const { name } of writers ?? []) buffers.push((sample[name] as TypedArray).buffer);
      outcomes.push({ sample });
    } catch (error) {
      const code = isObject(error) && typeof error.code === 'string' ? error.code : undefined;
      outcomes.push({ error, code, isMisfit });
    }
  }
  return move({ [transferableSymbol]: buffers, [valueSymbol]: outcomes } as never);
}
