import { write } from 'node:fs';
import { promisify } from 'node:util';
import type { Stream } from 'gpu-streams';
import { fillShared } from '#foreign';
import { addon } from '#native';
import { abortable, finishAll, GpuError, InFlight, steps, UNCLEARED, whenDropped } from '#support';
import {
  type Backend,
  type BackendSettings,
  type Batch,
  type DecodeItem,
  type DeviceTarget,
  type EncodedPicture,
  isFile,
} from '../backend.js';
import { sampleBytes, sampleShape } from '../form.js';
import { type Child, Processes } from './processes.js';
import { MAX_FILE_BYTES, type Outcome, type PictureTask, type Reply } from './protocol.js';

const writeAt = promisify(write);

/** Few enough that the processes end a batch together, and enough that the messages cost little. */
const MAX_TASK_PICTURES = 8;

type Item = DecodeItem<EncodedPicture>;

/** Host memory for samples. `start` may be shorter than the memory, which has `byteLength`. */
interface Destination {
  start: ArrayBufferView;
  byteLength: number;
  rowOf(item: Item): number;
}

/** Decodes any picture, with sharp in other processes. Nothing is started until the first one comes. */
export class SharpBackend implements Backend {
  readonly #settings: BackendSettings;
  readonly #processes: Processes;
  readonly #running = new InFlight();
  /** So that mapping waits for none of the caller's commands. */
  readonly #streams: Stream[] = [];

  constructor(settings: BackendSettings) {
    this.#settings = settings;
    this.#processes = new Processes(settings.processes);
    whenDropped(this, this.#processes.close.bind(this.#processes));
  }

  /** An abort ends the wait at once, although a process may stand still. */
  decode(items: readonly DecodeItem[], batch: Batch): Promise<void> {
    const { target } = batch;
    const running = ArrayBuffer.isView(target)
      ? this.#decodeTo(items as Item[], batch, {
          start: target,
          byteLength: target.byteLength,
          rowOf: ({ row }) => row,
        })
      : this.#decodeToDevice(items as Item[], { ...batch, target });
    return abortable(this.#running.add(running), batch.signal);
  }

  async close(): Promise<void> {
    this.#processes.close();
    await this.#running.ended();
    for (const stream of this.#streams) stream.close();
  }

  async #decodeToDevice(items: readonly Item[], batch: Batch<DeviceTarget>): Promise<void> {
    const { recipe, target, signal } = batch;
    const { device } = target.buffer;
    const rows = 2 ** Math.ceil(Math.log2(items.length));
    using samples = await device.allocShared(recipe.dtype, [rows, ...sampleShape(recipe)], UNCLEARED);
    const places = new Map(items.map((item, place) => [item, place]));
    const rowOf = (item: Item) => places.get(item) as number;
    this.#streams[0] ??= device.createStream({ name: 'picture staging' });
    const { result: failure, unmapped } = await fillShared(
      samples,
      [this.#streams[0], this.#streams[0]],
      (start) =>
        this.#decodeTo(items, batch, { start, byteLength: samples.byteLength, rowOf }).catch((error) => ({
          error,
        })),
    );
    await unmapped;
    if (failure) throw failure.error;
    signal?.throwIfAborted();
    const decoded = items.filter((item) => item.decoded);
    let first = 0;
    for (const [i, item] of decoded.entries()) {
      const next = decoded[i + 1];
      if (next?.row === item.row + 1 && rowOf(next) === rowOf(item) + 1) continue;
      const from = decoded[first] as Item;
      target.stream.copy(
        target.buffer.rows(from.row, item.row + 1),
        samples.rows(rowOf(from), rowOf(item) + 1),
      );
      first = i + 1;
    }
  }

  async #decodeTo(items: readonly Item[], batch: Batch, destination: Destination): Promise<void> {
    const run = async (part: readonly Item[], isRetry: boolean): Promise<void> => {
      const [first] = part as [Item];
      const ask = (child: Child) => this.#ask(child, part, batch, destination);
      const answer = await this.#processes.use(first.name, batch.signal, ask);
      if (answer) return answer.reading;
      // The process may have been killed for other reasons, so each picture gets a second try, alone.
      if (isRetry) first.fault = 'the process that decoded it died, twice';
      else await finishAll(part.map((item) => run([item], true)));
    };
    const size = Math.min(Math.ceil(items.length / this.#processes.count), MAX_TASK_PICTURES);
    await finishAll(Array.from(steps(items.length, size), (at) => run(items.slice(at, at + size), false)));
  }

  /** Gives the reading of the samples, or undefined if the process died before it answered. */
  async #ask(child: Child, items: readonly Item[], batch: Batch, to: Destination) {
    const { recipe, key, signal } = batch;
    const { fd } = child.memory;
    const size = sampleBytes(recipe);
    const pictures: PictureTask[] = [];
    const start = await child.nextArea();
    let end = start + items.length * size;
    for (const { picture, index } of items) {
      if (isFile(picture)) {
        const { path, part } = picture;
        pictures.push({ path: typeof path === 'string' ? path : [...path], part, index });
        continue;
      }
      // The process refuses one that is too large without reading it.
      const { length } = picture;
      const written =
        length > MAX_FILE_BYTES ? length : (await writeAt(fd, picture, 0, length, end)).bytesWritten;
      pictures.push({ path: undefined, part: { offset: end, size: written }, index });
      end += written;
    }
    const reply = await child.ask<Reply>({ start, recipe, key: String(key), pictures });
    if (!reply) return undefined;
    if ('code' in reply)
      throw new GpuError(
        reply.code,
        `Cannot decode ${items[0]?.name()} or a picture after it: ${reply.reason}`,
        { operation: 'decode' },
      );
    signal?.throwIfAborted();

    const places = items.flatMap((item, i) => {
      const outcome = reply.outcomes[i] as Outcome;
      if (typeof outcome === 'string') item.fault = outcome;
      else [item.decoded, item.decoder] = [outcome, 'sharp'];
      return item.decoded ? [start + i * size, size, to.rowOf(item) * size, 0, 0] : [];
    });
    const files = Array(places.length / 5).fill(fd);
    const reading = addon().readRanges(
      this.#settings.ioThreads,
      files,
      Float64Array.from(places),
      to.start,
      to.byteLength,
    );
    child.keepAreaFor(reading);
    return { reading };
  }
}
