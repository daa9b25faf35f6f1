import type { EpochId } from './position.js';

/** What a loader knows about a `batchSampler` that the library has made. */
export interface KnownSampler {
  /** The data set that it was made for. */
  dataset: { readonly length: number };
  /** Identifies its batches in a saved state. */
  digest: string;
  /** Its batches, over the samples that its data set has in this epoch. */
  batches(id: EpochId, seed: number): AsyncIterable<number[]>;
}

export const knownSamplers = new WeakMap<object, KnownSampler>();
