import type { Feed, FeedContext, Filler } from '../feeds/feed.js';
import { Batch } from './batch.js';
import type { Interrupter } from './interrupter.js';
import { Load } from './load.js';

/** What the epochs of one loader share. */
export interface Parts extends FeedContext {
  feed: Feed;
  /** For each unused slot of the ring, when the consumer's work on it ends. That may be in a later epoch. */
  vacancies: Promise<void>[];
}

interface Slot {
  load: Load;
  /** Those not yet taken. */
  batches: Batch[];
  /** False past the end of the epoch. */
  filled: Promise<boolean>;
}

/** Keeps a ring of loads filling ahead of the consumer, and gives their batches in order. */
export class Prefetcher {
  readonly #parts: Parts;
  readonly #epoch: number;
  readonly #fill: Filler;
  readonly #interrupter: Interrupter;
  readonly #ring: Slot[] = [];

  constructor(parts: Parts, epoch: number, fill: Filler, interrupter: Interrupter) {
    this.#parts = parts;
    this.#epoch = epoch;
    this.#fill = fill;
    this.#interrupter = interrupter;
    for (let i = 0; i < parts.feed.depth; i++) this.#startLoad();
  }

  /** The next batch, or undefined at the end. The one before it must have been left. */
  async take(): Promise<Batch | undefined> {
    for (let slot = this.#ring[0]; slot && (await slot.filled); slot = this.#ring[0]) {
      this.#interrupter.check();
      slot.load.enter('consumer');
      if (slot.batches.length > 0) return slot.batches.shift();
      this.#vacate(slot.load);
      this.#ring.shift();
      this.#startLoad();
    }
    this.#interrupter.check();
    return undefined;
  }

  /** Frees whatever was not taken. Call it once interrupted, when it waits only for gathers and copies under way. */
  async discard(): Promise<void> {
    for (const { load, batches, filled } of this.#ring.splice(0)) {
      await filled.catch(() => {});
      for (const batch of batches) batch.leave();
      this.#vacate(load);
    }
  }

  #vacate(load: Load): void {
    this.#parts.vacancies.push(load.whenIdle());
    load.release();
  }

  #startLoad(): void {
    const load = new Load(this.#parts.vacancies.shift(), this.#interrupter, this.#parts.meter);
    const batches: Batch[] = [];
    const filled = this.#fillLoad(load, batches, this.#ring.at(-1)?.filled);
    filled.catch(() => {}); // A failure is reported when its turn comes.
    this.#ring.push({ load, batches, filled });
  }

  async #fillLoad(load: Load, batches: Batch[], previous: Promise<boolean> | undefined): Promise<boolean> {
    const { settings, streams } = this.#parts;
    const contents = await this.#fill(load);
    if (!contents) return false;
    for (const content of contents) batches.push(new Batch(content, this.#epoch, load, settings.device));
    load.enter('consumer');
    const { transform } = settings;
    if (!transform) return true;
    await previous;
    for (const batch of batches) {
      this.#interrupter.check();
      const result = transform(batch as Parameters<typeof transform>[0], streams?.get('transform'));
      batch.replaceData(await this.#interrupter.guard(result));
    }
    return true;
  }
}
