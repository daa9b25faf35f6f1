import type { EpochId, Position } from './position.js';
import type { Shard } from './shard.js';

/** The options that decide which positions of an epoch's order fall into which batch. */
export interface Batching {
  readonly batchSize: number;
  readonly lastBatch: 'keep' | 'drop' | 'pad';
  readonly shard: Required<Shard>;
}

/** The shard as an epoch is dealt by it. A last batch that must be full has no room for `'keep'`. */
export function shardIn(
  { legacy }: Pick<EpochId, 'legacy'>,
  { shard, lastBatch }: Batching,
): Required<Shard> {
  return shard.uneven === 'keep' ? { ...shard, uneven: legacy ? 'pad' : lastBatch } : shard;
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

  constructor(length: number, batching: Batching, { offset, legacy }: Pick<Position, 'offset' | 'legacy'>) {
    const { batchSize, lastBatch } = batching;
    const shard = shardIn({ legacy }, batching);
    const shareOf = (count: number) =>
      (shard.uneven === 'drop' ? Math.floor : Math.ceil)(count / shard.world);
    const batchesOf = (rows: number) => (lastBatch === 'drop' ? Math.floor : Math.ceil)(rows / batchSize);
    const share = shareOf(length - offset);
    this.batches = batchesOf(shareOf(length));
    this.firstBatch = this.batches - batchesOf(share);
    this.#length = length;
    this.#batching = { batchSize, lastBatch, shard };
    this.#offset = offset;
    this.#samples = Math.min(share, Math.ceil((length - offset - shard.rank) / shard.world));
    const kept = shard.uneven === 'keep' ? Math.max(this.#samples, 0) : share;
    this.rows = lastBatch === 'keep' ? kept : batchesOf(share) * batchSize;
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
      shard.uneven === 'drop' ? Math.floor(share) : Infinity,
    );
    return Math.min(this.#offset + rows * shard.world, this.#length);
  }
}
