import type { StreamPool } from 'gpu-streams';
import type { OperatorFunction } from 'rxjs';
import { checkOperator } from '../internal/arguments.js';
import { flatten } from '../internal/flatten.js';
import type { GpuWork, OperatorOptions } from '../options.js';

/**
 * Like `switchMap`: each value aborts the job before it, whose result is then never emitted.
 *
 * A kernel cannot be stopped, so an aborted job holds its stream until its device work ends. A source that is always
 * faster than the device gets no result until it pauses: `latestMapGpu` suits such a source.
 *
 * @throws At the call, a `TypeError` or `RangeError` for a bad argument. The observable errors with a job's failure,
 * or with `CLOSED` once the pool is closed.
 * @example
 * queries.pipe(switchMapGpu(pool, (query, stream) => search(query, stream)));
 */
export function switchMapGpu<Value, Result>(
  pool: StreamPool,
  work: GpuWork<Value, Result>,
  options: OperatorOptions<Value, Awaited<Result>> = {},
): OperatorFunction<Value, Awaited<Result>> {
  checkOperator('switchMapGpu', pool, work, options);
  return flatten(pool, work, options, { concurrency: 1, maxQueued: 0, overflow: 'error', preempts: true });
}
