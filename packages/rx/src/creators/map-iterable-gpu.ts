import type { MapOptions, MapWork, StreamPool } from 'gpu-streams';
import type { Observable } from 'rxjs';
import { wrongType } from '#support';
import { checkOperator, OPERATOR_OPTIONS } from '../internal/arguments.js';
import { observeIterator } from '../internal/observe-iterator.js';

const MAP_OPTIONS = [...OPERATOR_OPTIONS, 'ordered', 'prefetch', 'signal'];

/**
 * `pool.map` as an observable: runs `work` for each item, and pulls `items` only as fast as the device gets through
 * them. `from(items)` would pull without pause. Each subscription iterates `items` anew, and unsubscribing closes it.
 *
 * An observable cannot be slowed by its subscriber, so put slow steps, such as saving a result, inside `work`.
 *
 * @throws At the call, a `TypeError` or `RangeError` for a bad argument. The observable errors with a job's failure,
 * the source's, the signal's reason, or `CLOSED`.
 * @example
 * mapIterableGpu(pool, createReadStream(path), countBytes).pipe(reduce(addCounts)).subscribe(console.log);
 */
export function mapIterableGpu<Item, Result>(
  pool: StreamPool,
  items: Iterable<Item> | AsyncIterable<Item>,
  work: MapWork<Item, Result>,
  options: MapOptions<Item, Awaited<Result>> = {},
): Observable<Awaited<Result>> {
  checkOperator('mapIterableGpu', pool, work, options, MAP_OPTIONS);
  const isIterable = Symbol.asyncIterator in Object(items) || Symbol.iterator in Object(items);
  if (!isIterable) throw wrongType('items', 'an iterable or an async iterable', items);
  // Only these go on, so that the pool does not warn of an unknown option a second time.
  const { priority, onDrop, onDiscard, ordered, prefetch, signal } = options;
  const known = { priority, onDrop, onDiscard, ordered, prefetch, signal };
  if (!pool.closed) pool.map([], work, known); // Runs nothing, and refuses bad options at this call.
  return observeIterator(() => pool.map(items, work, known), onDiscard);
}
