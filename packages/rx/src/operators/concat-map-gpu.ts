import type { StreamPool } from 'gpu-streams';
import type { OperatorFunction } from 'rxjs';
import { checkOperator, QUEUE_OPTIONS, queueLimits } from '../internal/arguments.js';
import { flatten } from '../internal/flatten.js';
import type { GpuWork, QueueOptions } from '../options.js';

/**
 * Like `concatMap`: runs a job for each value, one at a time, and emits the results in order.
 *
 * Values wait in a queue meanwhile. Unlike that of `concatMap` it is bounded, by `maxQueued`.
 * Nothing overlaps here: for that, see `mergeMapGpu` and `mapIterableGpu`.
 *
 * @throws At the call, a `TypeError` or `RangeError` for a bad argument. The observable errors with a job's failure,
 * with `CLOSED` once the pool is closed, or by default with `OVERFLOW` if a value finds the queue full.
 * @example
 * updates.pipe(concatMapGpu(pool, (update, stream) => applyTo(state, update, stream)));
 */
export function concatMapGpu<Value, Result>(
  pool: StreamPool,
  work: GpuWork<Value, Result>,
  options: QueueOptions<Value, Awaited<Result>> = {},
): OperatorFunction<Value, Awaited<Result>> {
  checkOperator('concatMapGpu', pool, work, options, QUEUE_OPTIONS);
  return flatten(pool, work, options, { concurrency: 1, ...queueLimits(options) });
}
