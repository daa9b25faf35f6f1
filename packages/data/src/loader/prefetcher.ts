import { DeviceBuffer } from 'gpu-streams';
import { abortable } from '#support';
import { Load } from '../delivery/load.js';
import type { Reader } from '../sources/source.js';
import { mapValues } from '../storage/fields.js';
import { Batch } from './batch.js';
import type { Parts } from './parts.js';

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
  readonly #read: Reader;
  readonly #signal: AbortSignal;
  readonly #ring: Slot[] = [];

  constructor(parts: Parts, epoch: number, read: Reader, signal: AbortSignal) {
    this.#parts = parts;
    this.#epoch = epoch;
    this.#read = read;
    this.#signal = signal;
    for (let i = 0; i < parts.ring.depth; i++) this.#startLoad();
  }

  /** The next batch, or undefined at the end. The one before it must have been left. */
  async take(): Promise<Batch | undefined> {
    for (let slot = this.#ring[0]; slot && (await slot.filled); slot = this.#ring[0]) {
      this.#signal.throwIfAborted();
      slot.load.enter('consumer');
      if (slot.batches.length > 0) return slot.batches.shift();
      this.#vacate(slot.load);
      this.#ring.shift();
      this.#startLoad();
    }
    this.#signal.throwIfAborted();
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
    const load = new Load(this.#parts.vacancies.shift(), this.#signal, this.#parts.meter);
    const batches: Batch[] = [];
    const filled = this.#fillLoad(load, batches, this.#ring.at(-1)?.filled);
    filled.catch(() => {}); // A failure is reported when its turn comes.
    this.#ring.push({ load, batches, filled });
  }

  async #fillLoad(load: Load, batches: Batch[], previous: Promise<boolean> | undefined): Promise<boolean> {
    const { settings, route, streams } = this.#parts;
    const parcel = await this.#read();
    if (!parcel) return false;
    if (parcel.batches.length === 0) return true;
    const arrays = await route.deliver(parcel.fields, load);
    const isShared = parcel.batches.length > 1;
    let row = 0;
    for (const info of parcel.batches) {
      const own = mapValues(arrays, (array) =>
        isShared && array instanceof DeviceBuffer ? array.rows(row, row + info.size) : array,
      );
      batches.push(new Batch(info, own, this.#epoch, load, settings.device));
      row += info.size;
    }
    load.enter('consumer');
    const { transform } = settings;
    if (!transform) return true;
    await previous;
    for (const batch of batches) {
      this.#signal.throwIfAborted();
      const result = transform(batch as Parameters<typeof transform>[0], streams?.get('transform'));
      batch.replaceData(await abortable(Promise.resolve(result), this.#signal));
    }
    return true;
  }
}
