/** A point between two batches. */
export interface Position {
  epoch: number;
  /** The index of the next batch. */
  batch: number;
  /**
   * How much of the epoch's order was used up before it was dealt out to the present ranks, in samples, or in a
   * `batchSampler`'s batches. It is 0 unless the epoch was resharded.
   */
  offset: number;
}

export function startOf(epoch: number): Position {
  return { epoch, batch: 0, offset: 0 };
}

/** For a source whose length shows only when it ends. An empty epoch would hide that it has changed. */
export function checkReached(from: Position, batches: number, source: string): void {
  if (from.batch <= batches) return;
  throw new RangeError(
    `The restored state is at batch ${from.batch}, past the end of ${source}, which gave ${batches} batches`,
  );
}
