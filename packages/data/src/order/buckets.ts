// Saved states rely on the batches that this makes, so they must never change.

import { addon, type IoThreads, type Selection } from '#native';
import { keyOf, pace, randomStreams } from '#support';
import type { ListColumn } from '../storage/list-column.js';

/** What decides the batches of `bucketByLength`. */
export interface Bucketing {
  maxTokens: number;
  maxSize: number;
  poolSize: number;
  shuffle: boolean;
  seed: number;
}

/** Some samples of an epoch. `order` has their positions in the other two, shortest first. */
interface SortedPool {
  indices: BigUint64Array;
  lengths: Int32Array;
  order: Uint32Array;
}

/**
 * An epoch's batches. The epoch's order is cut into pools of equal size. Native threads sort one pool by length
 * while the batches of the one before it are being taken, so neither memory nor any wait grows with the data set.
 */
export async function* bucketsOf(
  column: ListColumn,
  ioThreads: IoThreads,
  bucketing: Bucketing,
  epoch: number,
): AsyncGenerator<number[], undefined> {
  const { poolSize, shuffle, seed } = bucketing;
  const { length } = column;
  const key = shuffle ? keyOf(seed, epoch, 'pools') : undefined;
  const randomFor = randomStreams(keyOf(seed, epoch, 'buckets'));
  const size = Math.ceil(length / Math.ceil(length / poolSize));
  const sortFrom = (first: number) => {
    if (first >= length) return undefined;
    const count = Math.min(size, length - first);
    const pool = sort(column, ioThreads, { length, key, first, step: 1, count, maps: [] });
    pool.catch(() => {}); // The loop may be left before this pool's turn.
    return pool;
  };

  for (let first = 0, next = sortFrom(0); next; first += size) {
    const pool = await next;
    next = sortFrom(first + size);
    const batches = await cut(pool, bucketing);
    const random = randomFor(first);
    // Each batch is drawn from those that are left, and the first of these takes its place.
    for (const [i, firstLeft] of batches.entries()) {
      const drawn = shuffle ? i + Math.floor(random() * (batches.length - i)) : i;
      const { start, end } = batches[drawn] as typeof firstLeft;
      batches[drawn] = firstLeft;
      const indices: number[] = [];
      for (let at = start; at < end; at++) indices.push(Number(pool.indices[pool.order[at] as number]));
      yield indices;
      const turn = pace();
      if (turn) await turn;
    }
  }
}

async function sort(column: ListColumn, ioThreads: IoThreads, samples: Selection): Promise<SortedPool> {
  const indices = new BigUint64Array(samples.count);
  const order = new Uint32Array(samples.count);
  const [lengths] = await Promise.all([
    column.lengths(ioThreads, samples),
    addon().writeIndices(samples, indices),
  ]);
  await addon().writeAscendingOrder(lengths, order);
  return { indices, lengths, order };
}

/** Cuts a pool's order into the longest runs that fit, once padded. An empty row counts as one token. */
async function cut(
  { lengths, order }: SortedPool,
  { maxTokens, maxSize }: Bucketing,
): Promise<{ start: number; end: number }[]> {
  const batches = [];
  const fits = (start: number, last: number) =>
    last - start < maxSize && (last + 1 - start) * (lengths[order[last] as number] || 1) <= maxTokens;
  for (let start = 0, end = 1; start < order.length; start = end++) {
    while (end < order.length && fits(start, end)) end++;
    batches.push({ start, end });
    const turn = pace();
    if (turn) await turn;
  }
  return batches;
}
