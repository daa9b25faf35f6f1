import type { BatchContent } from '../loader/batch.js';
import type { Interrupter } from '../loader/interrupter.js';
import type { Load } from '../loader/load.js';
import type { Settings } from '../loader/settings.js';
import type { Position } from '../loader/state.js';
import type { Meter } from '../loader/stats.js';
import type { Streams } from '../loader/streams.js';

/** What a loader gives its feed. */
export interface FeedContext {
  settings: Settings;
  /** Undefined without a device. */
  streams: Streams | undefined;
  meter: Meter;
}

/**
 * Fills a load with the epoch's next batches, or gives undefined past its end. Calls overlap, and their order is
 * that of the batches. When one settles, nothing writes to the load's memory any more.
 */
export type Filler = (load: Load) => Promise<BatchContent[] | undefined>;

/** Turns one kind of source into batches. */
export interface Feed {
  /** Batches in an epoch, if that is known. */
  readonly batches: number | undefined;
  /** Identifies the source in a saved state. */
  readonly fingerprint: string;
  /** How many loads exist at a time. */
  readonly depth: number;
  start(from: Position, interrupter: Interrupter): Promise<Filler> | Filler;
  close?(): void;
}

/** Like `Promise.all`, but a failure waits for the others, which may still be using memory. */
export async function finishAll<T>(work: readonly PromiseLike<T>[]): Promise<T[]> {
  return (await Promise.allSettled(work)).map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}

/** Maps the values of a record side by side, with {@link finishAll}. */
export async function mapValuesAsync<T, U>(
  record: Readonly<Record<string, T>>,
  change: (value: T) => Promise<U>,
): Promise<Record<string, U>> {
  return Object.fromEntries(
    await finishAll(
      Object.entries(record).map(async ([name, value]) => [name, await change(value)] as const),
    ),
  );
}
