/** What a prefetched batch can be waiting for. */
export type LoaderStage = 'reading' | 'copying' | 'consumer';

/** What a loader has done since it was made. */
export interface LoaderStats {
  /** Batches handed out. */
  batches: number;
  /** Samples in them, padding aside. */
  samples: number;
  /** Samples that `onError: 'skip'` left out. */
  skipped: number;
  /**
   * The fraction of their time that prefetched batches spent in each stage, queueing included: `reading` from
   * the source, `copying` to the device, or waiting for the `consumer`'s code and kernels, and its transform.
   */
  shares: Record<LoaderStage, number>;
  /** The stage with the largest share, since batches pile up before the slowest. Undefined until the first batch. */
  bottleneck: LoaderStage | undefined;
}

const STAGES = ['reading', 'copying', 'consumer'] as const;

/** @internal */
export class Meter {
  batches = 0;
  samples = 0;
  skipped = 0;
  readonly milliseconds = { reading: 0, copying: 0, consumer: 0 };

  report(): LoaderStats {
    const { batches, samples, skipped } = this;
    const shares = { ...this.milliseconds };
    const total = shares.reading + shares.copying + shares.consumer || 1;
    for (const stage of STAGES) shares[stage] /= total;
    const slowest = STAGES.reduce((a, b) => (shares[b] > shares[a] ? b : a));
    return { batches, samples, skipped, shares, bottleneck: batches > 0 ? slowest : undefined };
  }
}
