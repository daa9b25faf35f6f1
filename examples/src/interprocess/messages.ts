/** The producer's first message. Each later one is the number of a round that it has queued. */
export interface Handles {
  event: Uint8Array;
  memory: Uint8Array;
  length: number;
}

/** The consumer's answer to a round. */
export interface Report {
  /** Whether the producer's kernel was still running when the consumer queued its read. */
  early: boolean;
  /** How many of the values that it read were the round's number. */
  fresh: number;
}
