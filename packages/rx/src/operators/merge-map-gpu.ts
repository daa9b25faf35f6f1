import type { StreamPool } from 'gpu-streams';
import type { OperatorFunction } from 'rxjs';
import { checkLimit, checkOperator, QUEUE_OPTIONS, queueLimits } from '../internal/arguments.js';
import { flatten } from '../internal/flatten.js';
import type { GpuWork, MergeOptions } from '../options.js';

/**
 * Like `mergeMap`: runs jobs side by side on the streams of `pool`, and emits each result as soon as it is ready.
 *
 * Values beyond `concurrency` wait in a queue, which `maxQueued` bounds.
 *
 * @throws At the call, a `TypeError` or `RangeError` for a bad argument. The observable errors with a job's failure,
 * with `CLOSED` once the pool is closed, or by default with `OVERFLOW` if a value finds the queue full.
 * @example
 * uploads.pipe(mergeMapGpu(pool, makeThumbnail, { maxQueued: 100, overflow: 'dropOldest' }));
 */
export function mergeMapGpu<Value, Result>(
  pool: StreamPool,
  work: GpuWork<Value, Result>,
  options: MergeOptions<Value, Awaited<Result>> = {},
): OperatorFunction<Value, Awaited<Result>> {
  checkOperator('mergeMapGpu', pool, work, options, [...QUEUE_OPTIONS, 'concurrency']);
  const { concurrency = pool.size } = options;
  checkLimit('concurrency', concurrency, 1);
  return flatten(pool, work, options, { concurrency, ...queueLimits(options) });
}
