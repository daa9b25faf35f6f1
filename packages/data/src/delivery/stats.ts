import { performance } from 'node:perf_hooks';
import { now } from '#support';
import type { SourceStats } from '../sources/source.js';

/** What a prefetched batch can be waiting for. */
export type LoaderStage = 'reading' | 'copying' | 'consumer';

/**
 * How rows reach the consumer: as typed arrays on the `host`, `staged` through page-locked memory, or by a kernel
 * that reads them `in-place`, from a `pinned` cache or from one on the `device`.
 */
export type LoaderRoute = 'host' | 'staged' | 'in-place' | 'pinned' | 'device';

/** What a loader has done since it was made. */
export interface LoaderStats {
  /** Batches handed out. */
  batches: number;
  /** Samples in them, padding aside. */
  samples: number;
  /** Samples that `onError` left out. */
  skipped: number;
  /**
   * The fraction of their time that prefetched batches spent in each stage, queueing included: `reading` from
   * the source, `copying` to the device, or waiting for the `consumer`'s code and kernels, and its transform.
   */
  shares: Record<LoaderStage, number>;
  /** The stage with the largest share, since batches pile up before the slowest. Undefined until the first batch. */
  bottleneck: LoaderStage | undefined;
  /** The route that batches take now. */
  route: LoaderRoute;
  /** For pictures, how many have been decoded by each of nvJPEG's back ends and by sharp, prefetched ones included. */
  decoded?: Record<'hardware' | 'hybrid' | 'sharp', number>;
}

const STAGES = ['reading', 'copying', 'consumer'] as const;

/** @internal */
export class Meter implements SourceStats {
  batches = 0;
  samples = 0;
  skipped = 0;
  sourceMilliseconds = 0;
  decoded?: NonNullable<SourceStats['decoded']>;
  /** The loads that have left the ring but have a retained batch, now and at most. */
  retainedLoads = 0;
  mostRetainedLoads = 0;
  readonly milliseconds = { reading: 0, copying: 0, consumer: 0 };
  #held = 0;
  #holders = 0;
  #busyAtStart = 0;

  /** The time, and for how long the consumer and the source have kept the event loop busy, in milliseconds. */
  clocks(): { wall: number; consumer: number; source: number } {
    const consumer = this.#held + (this.#holders > 0 ? this.#busy() - this.#busyAtStart : 0);
    return { wall: now(), consumer, source: this.sourceMilliseconds };
  }

  /** The consumer's code may run from now until a matching {@link endTurn}. */
  beginTurn(): void {
    if (this.#holders++ === 0) this.#busyAtStart = this.#busy();
  }

  endTurn(): void {
    if (--this.#holders === 0) this.#held += this.#busy() - this.#busyAtStart;
  }

  /** Runs the consumer's code. */
  duringTurn<T>(run: () => T): T {
    this.beginTurn();
    try {
      return run();
    } finally {
      this.endTurn();
    }
  }

  report(route: LoaderRoute): LoaderStats {
    const { batches, samples, skipped, decoded } = this;
    const shares = { ...this.milliseconds };
    const total = shares.reading + shares.copying + shares.consumer || 1;
    for (const stage of STAGES) shares[stage] /= total;
    const slowest = STAGES.reduce((a, b) => (shares[b] > shares[a] ? b : a));
    const bottleneck = batches > 0 ? slowest : undefined;
    return {
      batches,
      samples,
      skipped,
      shares,
      bottleneck,
      route,
      ...(decoded && { decoded: { ...decoded } }),
    };
  }

  /** A clock that stands while the event loop is idle or the source's code runs. */
  #busy(): number {
    return now() - performance.nodeTiming.idleTime - this.sourceMilliseconds;
  }
}
