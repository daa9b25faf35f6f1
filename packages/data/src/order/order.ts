import { createHash } from 'node:crypto';
import { addon, type Selection } from '#native';
import type { Shard } from './shard.js';

/** The options that decide which samples fall into which batch. */
export interface Batching {
  readonly batchSize: number;
  readonly lastBatch: 'keep' | 'drop' | 'pad';
  readonly shuffle: boolean;
  readonly seed: number;
  readonly shard: Required<Shard>;
}

/** Consecutive batches of one rank: the selected samples, and then padding up to `rows`. */
export interface Span {
  selection: Selection;
  rows: number;
}

/**
 * How the samples of an epoch fall into one rank's batches. All ranks share one order, and rank `r` takes
 * positions `r`, `r + world`, ... of it. Saved states rely on this, so it must never change.
 */
export class Order {
  /** Batches in an epoch. */
  readonly batches: number;
  /** Rows in an epoch, padding included. */
  readonly rows: number;
  readonly #length: number;
  readonly #batching: Batching;
  readonly #samples: number;

  constructor(length: number, batching: Batching) {
    const { batchSize, lastBatch, shard } = batching;
    const share = (shard.uneven === 'pad' ? Math.ceil : Math.floor)(length / shard.world);
    this.batches = (lastBatch === 'drop' ? Math.floor : Math.ceil)(share / batchSize);
    this.rows = lastBatch === 'keep' ? share : this.batches * batchSize;
    this.#length = length;
    this.#batching = batching;
    this.#samples = Math.min(share, Math.ceil((length - shard.rank) / shard.world));
  }

  /** What picks an epoch's permutation. */
  key(epoch: number): bigint | undefined {
    const { shuffle, seed } = this.#batching;
    return shuffle ? createHash('sha256').update(`${seed}/${epoch}`).digest().readBigUInt64LE() : undefined;
  }

  span(key: bigint | undefined, firstBatch: number, batches = 1): Span {
    const { batchSize, shard } = this.#batching;
    const start = firstBatch * batchSize;
    const rows = Math.min(batches * batchSize, this.rows - start);
    const count = Math.max(0, Math.min(rows, this.#samples - start));
    const first = shard.rank + start * shard.world;
    return { selection: { length: this.#length, key, first, step: shard.world, count }, rows };
  }
}

export function indicesOf(selection: Selection): number[] {
  return Array.from(addon().selectedIndices(selection));
}
