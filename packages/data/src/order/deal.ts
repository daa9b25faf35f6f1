import { abortable, isObject, onAbort, pace } from '#support';
import type { Shard } from './shard.js';

export type AnyIterable<T> = Iterable<T> | AsyncIterable<T>;

export function isIterable(value: unknown): value is AnyIterable<unknown> {
  return isObject(value) && (Symbol.asyncIterator in value || Symbol.iterator in value);
}

/**
 * Deals a user's iterable out to the ranks in turn, and gives this rank's items as `keep` makes them. That is
 * called before the source goes on, since it may refill one array. Undefined pads a last round that ends before
 * this rank's turn.
 */
export async function* deal<T, Kept extends object>(
  source: AnyIterable<T>,
  { rank, world, uneven }: Required<Shard>,
  signal: AbortSignal,
  keep: (item: T, position: number) => Kept,
): AsyncGenerator<Kept | undefined, undefined> {
  signal.throwIfAborted();
  const iterator =
    Symbol.asyncIterator in source ? source[Symbol.asyncIterator]() : source[Symbol.iterator]();
  // Nobody waits for this, since a stalled source would not answer.
  const close = async () => iterator.return?.();
  const forget = onAbort(signal, () => void close().catch(() => {}));

  let kept: Kept | undefined;
  for (let position = 0; ; position++) {
    await pace();
    signal.throwIfAborted();
    const step = await abortable<IteratorResult<T>>(Promise.resolve(iterator.next()), signal);
    const turn = position % world;
    if (step.done) {
      forget();
      if (turn > 0 && uneven === 'pad') yield turn > rank ? kept : undefined;
      return;
    }
    if (turn === rank) kept = keep(step.value, position);
    if (turn === world - 1) yield kept;
  }
}
