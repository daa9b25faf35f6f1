import type { MapOptions, MapWork, StreamPool } from 'gpu-streams';
import type { Observable } from 'rxjs';
import { check, checkOperator } from '../internal/checks.js';
import { observeIterator } from '../internal/observe-iterator.js';

/**
 * `pool.map` as an observable: runs `work` for each item, and pulls `items` only as fast as the device gets through
 * them. `from(items)` would pull without pause. Each subscription iterates `items` anew, and unsubscribing closes it.
 *
 * An observable cannot be slowed by its subscriber, so put slow steps, such as saving a result, inside `work`.
 *
 * @example
 * mapIterableGpu(pool, createReadStream(path), countBytes).pipe(reduce(addCounts)).subscribe(console.log);
 */
export function mapIterableGpu<Item, Result>(
  pool: StreamPool,
  items: Iterable<Item> | AsyncIterable<Item>,
  work: MapWork<Item, Result>,
  options: MapOptions<Item, Awaited<Result>> = {},
): Observable<Awaited<Result>> {
  checkOperator(pool, work, options);
  const isIterable = Symbol.asyncIterator in Object(items) || Symbol.iterator in Object(items);
  check(isIterable, 'items', 'an iterable or an async iterable', items);
  if (!pool.closed) pool.map([], work, options); // Runs nothing, and refuses bad options at this call.
  return observeIterator(() => pool.map(items, work, options), options.onDiscard);
}
