import { DeviceBuffer, type Stream } from 'gpu-streams';
import { abortable, finishAll, INTERNAL } from '#support';
import { Load } from '../delivery/load.js';
import type { Delivered } from '../delivery/route.js';
import type { Padding, Reader } from '../sources/source.js';
import { elementCount, mapValues } from '../storage/fields.js';
import { Batch } from './batch.js';
import type { Parts } from './parts.js';
import type { Ring } from './ring.js';

interface Slot {
  load: Load;
  /** Those not yet taken. */
  batches: Batch[];
  /** False past the end of the epoch. A transform has queued its commands by then, but they may still be running. */
  filled: Promise<boolean>;
  /** The outcome of those commands. */
  transformed?: Promise<void> | undefined;
}

/** Keeps a ring of loads filling ahead of the consumer, and gives their batches in order. */
export class Prefetcher {
  readonly #parts: Parts;
  readonly #epoch: number;
  readonly #read: Reader;
  readonly #ring: Ring;
  readonly #signal: AbortSignal;
  readonly #slots: Slot[] = [];
  /** What is left of the first slot's batches, once they are ready. */
  #taking: Batch[] | undefined;

  constructor(parts: Parts, epoch: number, read: Reader, ring: Ring, signal: AbortSignal) {
    this.#parts = parts;
    this.#epoch = epoch;
    this.#read = read;
    this.#signal = signal;
    this.#ring = ring;
    this.#topUp();
  }

  /** The next batch, if it is of the same load as the one before, which must have been left. */
  takeReady(): Batch | undefined {
    return this.#taking?.shift();
  }

  /** The next batch, or undefined at the end. The one before it must have been left. */
  async take(): Promise<Batch | undefined> {
    for (let slot = this.#slots[0]; slot && (await slot.filled); slot = this.#slots[0]) {
      if (slot.transformed && slot.batches.length > 0) await abortable(slot.transformed, this.#signal);
      this.#signal.throwIfAborted();
      slot.load.enter('consumer'); // Books the time that it has waited.
      this.#taking = slot.batches;
      if (slot.batches.length > 0) return slot.batches.shift();
      this.#vacate(slot.load);
      this.#slots.shift();
      this.#topUp();
    }
    this.#signal.throwIfAborted();
    return undefined;
  }

  /** Frees whatever was not taken. Call it once the signal has aborted, when it waits only for gathers and copies under way. */
  async discard(): Promise<void> {
    this.#taking = undefined;
    for (const { load, batches, filled } of this.#slots.splice(0)) {
      await filled.catch(() => {});
      for (const batch of batches) batch.leave();
      this.#vacate(load);
    }
    await this.#parts.stager?.whenUnmapped();
  }

  #vacate(load: Load): void {
    this.#parts.vacancies.push(load.whenIdle());
    load.vacate();
  }

  #topUp(): void {
    while (this.#slots.length < this.#ring.depth) this.#startLoad();
  }

  #startLoad(): void {
    const load = new Load(this.#parts.vacancies.shift(), this.#ring.depth, this.#signal, this.#parts.meter);
    const batches: Batch[] = [];
    const previous = this.#slots.at(-1)?.filled;
    const slot: Slot = { load, batches, filled: this.#fill(load, batches) };
    if (this.#parts.settings.transform)
      slot.filled = slot.filled.then((isFilled) => isFilled && this.#transform(slot, previous));
    slot.filled.catch(() => {}); // A failure is reported when its turn comes.
    this.#slots.push(slot);
  }

  async #fill(load: Load, batches: Batch[]): Promise<boolean> {
    const { settings, route } = this.#parts;
    const batchGroup = await this.#read(load);
    if (!batchGroup) return false;
    if (batchGroup.batches.length === 0) return true;
    this.#ring.note(batchGroup.fields);
    const deliveries = [route.deliver(batchGroup.fields, load)];
    if (batchGroup.lengths && settings.device) deliveries.push(route.deliver(batchGroup.lengths, load));
    const [arrays = {}, lengths = {}] = await finishAll(deliveries);
    const isShared = batchGroup.batches.length > 1;
    let row = 0;
    for (const info of batchGroup.batches) {
      const rowsOf = (array: Delivered) =>
        isShared && array instanceof DeviceBuffer ? array.rows(row, row + info.size) : array;
      const own = mapValues(arrays, (array, name) => {
        const padding = info.lists?.get(name);
        return padding ? partOf(array, padding) : rowsOf(array);
      });
      batches.push(
        new Batch(INTERNAL, info, own, mapValues(lengths, rowsOf), this.#epoch, load, settings.device),
      );
      row += info.size;
    }
    load.enter('consumer');
    return true;
  }

  async #transform(slot: Slot, previous: Promise<boolean> | undefined): Promise<true> {
    const { settings, stager, meter } = this.#parts;
    await previous;
    for (const batch of slot.batches) {
      this.#signal.throwIfAborted();
      const stream = stager?.stream('transform');
      const result = meter.duringTurn(() => settings.transform?.call(undefined, batch as never, stream));
      batch.replaceData(await abortable(Promise.resolve(result), this.#signal));
      slot.transformed = stream && outcomeOf(stream);
      slot.transformed?.catch(() => {});
    }
    return true;
  }
}

/** One batch's part of a field of lists. On the host, a load has only one batch. */
function partOf(array: Delivered, { start, shape }: Padding): Delivered {
  if (!(array instanceof DeviceBuffer)) return { data: array.data, shape };
  return array.subarray(start, start + elementCount(shape)).reshape(shape);
}

/**
 * Rejects if a command that has been queued on `stream` fails, since the batch's memory would then be left unwritten.
 * `synchronize` reports those that have failed already. The marker is skipped by one that fails later, even if the
 * user is listening to that command's event, which would keep `synchronize` silent.
 */
async function outcomeOf(stream: Stream): Promise<void> {
  await Promise.all([stream.waitFor(stream), stream.synchronize()]);
}
