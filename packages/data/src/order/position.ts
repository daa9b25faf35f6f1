/** A point between two batches. */
export interface Position {
  epoch: number;
  /** The batches of that epoch that have been handed out. */
  batch: number;
}
