import type { Shard } from './shard.js';

/** The options that decide which positions of an epoch's order fall into which batch. */
export interface Batching {
  readonly batchSize: number;
  readonly lastBatch: 'keep' | 'drop' | 'pad';
  readonly shard: Required<Shard>;
}

/** `count` positions of an order, and then padding up to `rows`. */
export interface Positions {
  first: number;
  step: number;
  count: number;
  rows: number;
}

/**
 * How the positions of an epoch, from `offset` on, fall into one rank's batches. All ranks share one order, and
 * rank `r` takes positions `r`, `r + world`, ... of it. Saved states rely on this, so it must never change.
 */
export class Order {
  /** Batches in a whole epoch. */
  readonly batches: number;
  /** The index of the batch that starts at the offset. The last batch has the same index whatever the offset. */
  readonly firstBatch: number;
  /** Rows from the offset on, padding included. */
  readonly rows: number;
  readonly #length: number;
  readonly #batching: Batching;
  readonly #offset: number;
  readonly #samples: number;

  constructor(length: number, batching: Batching, offset = 0) {
    const { batchSize, lastBatch, shard } = batching;
    const shareOf = (count: number) => (shard.uneven === 'pad' ? Math.ceil : Math.floor)(count / shard.world);
    const batchesOf = (rows: number) => (lastBatch === 'drop' ? Math.floor : Math.ceil)(rows / batchSize);
    const share = shareOf(length - offset);
    this.batches = batchesOf(shareOf(length));
    this.firstBatch = this.batches - batchesOf(share);
    this.rows = lastBatch === 'keep' ? share : batchesOf(share) * batchSize;
    this.#length = length;
    this.#batching = batching;
    this.#offset = offset;
    this.#samples = Math.min(share, Math.ceil((length - offset - shard.rank) / shard.world));
  }

  /** The positions of consecutive batches. */
  positions(batch: number, batches = 1): Positions {
    const { batchSize, shard } = this.#batching;
    const start = (batch - this.firstBatch) * batchSize;
    const rows = Math.min(batches * batchSize, this.rows - start);
    const count = Math.max(0, Math.min(rows, this.#samples - start));
    return { first: this.#offset + shard.rank + start * shard.world, step: shard.world, count, rows };
  }

  /** The first position that no rank has had, once each has had the batches before `batch`. */
  reached(batch: number): number {
    const { batchSize, shard } = this.#batching;
    const share = (this.#length - this.#offset) / shard.world;
    const rows = Math.min(
      (batch - this.firstBatch) * batchSize,
      shard.uneven === 'pad' ? Infinity : Math.floor(share),
    );
    return Math.min(this.#offset + rows * shard.world, this.#length);
  }
}
