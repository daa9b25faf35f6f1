import type { StreamPool } from 'gpu-streams';
import type { OperatorFunction } from 'rxjs';
import { checkOperator } from '../internal/arguments.js';
import { flatten } from '../internal/flatten.js';
import type { GpuWork, OperatorOptions } from '../options.js';

/**
 * Like `exhaustMap`: drops the values that come while a job is under way.
 *
 * The last value may be among them. `latestMapGpu` always gets to the last one.
 *
 * @throws At the call, a `TypeError` or `RangeError` for a bad argument. The observable errors with a job's failure,
 * or with `CLOSED` once the pool is closed.
 * @example
 * interval(100).pipe(exhaustMapGpu(pool, (_, stream) => stream.read(progress)));
 */
export function exhaustMapGpu<Value, Result>(
  pool: StreamPool,
  work: GpuWork<Value, Result>,
  options: OperatorOptions<Value, Awaited<Result>> = {},
): OperatorFunction<Value, Awaited<Result>> {
  checkOperator('exhaustMapGpu', pool, work, options);
  return flatten(pool, work, options, { concurrency: 1, maxQueued: 0, overflow: 'dropNewest' });
}
