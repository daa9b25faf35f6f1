import type { StreamPool } from 'gpu-streams';
import type { OperatorFunction } from 'rxjs';
import { checkOperator } from '../internal/arguments.js';
import { flatten } from '../internal/flatten.js';
import type { GpuWork, OperatorOptions } from '../options.js';

/**
 * Finishes the job under way, then goes on with the newest value that came meanwhile, dropping the others.
 *
 * Results keep coming however fast the source is, in order, and the last value always gets its job.
 *
 * @throws At the call, a `TypeError` or `RangeError` for a bad argument. The observable errors with a job's failure,
 * or with `CLOSED` once the pool is closed.
 * @example
 * frames.pipe(latestMapGpu(pool, findEdges, { onDrop: (frame) => frame.release() }));
 */
export function latestMapGpu<Value, Result>(
  pool: StreamPool,
  work: GpuWork<Value, Result>,
  options: OperatorOptions<Value, Awaited<Result>> = {},
): OperatorFunction<Value, Awaited<Result>> {
  checkOperator('latestMapGpu', pool, work, options);
  return flatten(pool, work, options, { concurrency: 1, maxQueued: 1, overflow: 'dropOldest' });
}
