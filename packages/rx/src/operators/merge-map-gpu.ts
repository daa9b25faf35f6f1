import type { StreamPool } from 'gpu-streams';
import type { OperatorFunction } from 'rxjs';
import { checkCount, checkOperator, queueLimits } from '../internal/checks.js';
import { flatten } from '../internal/flatten.js';
import type { GpuWork, MergeOptions } from '../options.js';

/**
 * Like `mergeMap`: runs jobs side by side on the streams of `pool`, and emits each result as soon as it is ready.
 *
 * Values beyond `concurrency` wait in a queue, which `maxQueued` bounds.
 *
 * @example
 * uploads.pipe(mergeMapGpu(pool, makeThumbnail, { maxQueued: 100, overflow: 'dropOldest' }));
 */
export function mergeMapGpu<Value, Result>(
  pool: StreamPool,
  work: GpuWork<Value, Result>,
  options: MergeOptions<Value, Awaited<Result>> = {},
): OperatorFunction<Value, Awaited<Result>> {
  checkOperator(pool, work, options);
  const { concurrency = pool.size } = options;
  checkCount('concurrency', concurrency, 1);
  return flatten(pool, work, options, { concurrency, ...queueLimits(options) });
}
