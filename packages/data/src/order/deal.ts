import { abortable, isObject, onAbort, pace } from '#support';
import type { Shard } from './shard.js';

export type AnyIterable<T> = Iterable<T> | AsyncIterable<T>;

export function isIterable(value: unknown): value is AnyIterable<unknown> {
  return isObject(value) && (Symbol.asyncIterator in value || Symbol.iterator in value);
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return isObject(value) && typeof value.then === 'function';
}

export function iteratorOf<T>(source: AnyIterable<T>): Iterator<T> | AsyncIterator<T> {
  return Symbol.asyncIterator in source ? source[Symbol.asyncIterator]() : source[Symbol.iterator]();
}

/**
 * Deals a user's iterable out to the ranks in turn, from position `offset` on, and gives this rank's items as `keep`
 * makes them. That is called before the source goes on, since it may refill one array. Undefined stands for this
 * rank's turn in a last round that ends before it. The iterator is closed when `signal` aborts.
 */
export async function* deal<T, Kept extends object>(
  source: AnyIterable<T>,
  { rank, world, uneven }: Required<Shard>,
  signal: AbortSignal,
  keep: (item: T, position: number) => Kept,
  offset = 0,
): AsyncGenerator<Kept | undefined, undefined> {
  signal.throwIfAborted();
  const iterator = iteratorOf(source);
  // Nobody waits for this, since a stalled source would not answer.
  const close = async () => iterator.return?.();
  const forget = onAbort(signal, () => void close().catch(() => {}));

  let kept: Kept | undefined;
  for (let position = 0; ; position++) {
    const wait = pace();
    if (wait) await wait;
    signal.throwIfAborted();
    const next = iterator.next();
    const step = isThenable(next) ? await abortable(next as Promise<IteratorResult<T>>, signal) : next;
    const turn = position < offset ? -1 : (position - offset) % world;
    if (step.done) {
      forget();
      if (turn > 0 && uneven !== 'drop') yield turn > rank ? kept : undefined;
      return;
    }
    if (turn === rank) kept = keep(step.value, position);
    if (turn === world - 1) yield kept;
  }
}
