/** What decides an epoch's samples, besides the loader's options. */
export interface EpochId {
  epoch: number;
  /**
   * True for the epoch of a restored state of version 1 or 2, which ends by the rules that it began with: `mix` and
   * `bucketByLength` heed neither the epoch nor the loader's seed, `split` deals by index alone, and short ranks are padded.
   */
  legacy: boolean;
}

/** A point between two batches. */
export interface Position extends EpochId {
  /** The index of the next batch. */
  batch: number;
  /**
   * How much of the epoch's order was used up before it was dealt out to the present ranks, in samples, or in a
   * `batchSampler`'s batches. It is 0 unless the epoch was resharded.
   */
  offset: number;
}

export function startOf(epoch: number): Position {
  return { epoch, legacy: false, batch: 0, offset: 0 };
}

/** For a source whose length shows only when it ends. An empty epoch would hide that it has changed. */
export function checkReached(from: Position, batches: number, source: string): void {
  if (from.batch <= batches) return;
  throw new RangeError(
    `The restored state is at batch ${from.batch}, past the end of ${source}, which gave ${batches} batches`,
  );
}
