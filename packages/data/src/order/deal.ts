import { abortable, type ItemSource, isThenable, onAbort, pace } from '#support';
import type { Shard } from './shard.js';

/**
 * Deals a user's items out to the ranks in turn, from position `offset` on, and gives this rank's items as `keep`
 * makes them. That is called before the source goes on, since it may refill one array. Undefined stands for this
 * rank's turn in a last round that ends before it. The source is closed when `signal` aborts.
 */
export async function* deal<T, Kept extends object>(
  source: ItemSource<T>,
  { rank, world, uneven }: Required<Shard>,
  signal: AbortSignal,
  keep: (item: T, position: number) => Kept,
  offset = 0,
): AsyncGenerator<Kept | undefined, undefined> {
  // Nobody waits for this, since a stalled source would not answer.
  const close = async () => source.close();
  if (signal.aborted) close().catch(() => {});
  const forget = onAbort(signal, () => void close().catch(() => {}));

  let kept: Kept | undefined;
  for (let position = 0; ; position++) {
    const wait = pace();
    if (wait) await wait;
    signal.throwIfAborted();
    const next = source.next();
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
