/** What a loader knows about a `batchSampler` that the library has made. */
export interface KnownSampler {
  /** The number of samples that it was made for. */
  length: number;
  /** Identifies its batches in a saved state. */
  digest: string;
}

export const knownSamplers = new WeakMap<object, KnownSampler>();
