import { setMaxListeners } from 'node:events';
import { GpuError, pace } from '#support';
import type { Position } from '../order/position.js';
import type { Batch } from './batch.js';
import type { Parts } from './parts.js';
import { Prefetcher } from './prefetcher.js';

const DONE = { done: true, value: undefined } as const;

/** One loop over a loader. It is written by hand because a generator cannot be left while it waits. */
export class Epoch implements AsyncIterableIterator<Batch> {
  readonly number: number;
  /** How far the consumer has come. */
  position: Position;
  readonly #parts: Parts;
  /** Ends every wait of the epoch at once, however long the user's own promises take. */
  readonly #ending = new AbortController();
  readonly #prefetcher: Promise<Prefetcher>;
  readonly #onAbort = () => void this.#stop(this.#parts.settings.signal?.reason);
  #lastStep: Promise<unknown> = Promise.resolve();
  #current: Batch | undefined;
  #stopping: Promise<void> | undefined;
  #isDone = false;

  /** Nothing starts before `after` resolves, so that two epochs never hold memory together. */
  constructor(parts: Parts, from: Position, after: Promise<void> | undefined) {
    this.number = from.epoch;
    this.position = from;
    this.#parts = parts;
    setMaxListeners(0, this.#ending.signal); // Every running get() may listen.
    this.#prefetcher = this.#start(from, after);
    this.#prefetcher.catch(() => {}); // next() reports it.
    const { signal } = parts.settings;
    if (signal?.aborted) this.#onAbort();
    else signal?.addEventListener('abort', this.#onAbort);
  }

  get isRunning(): boolean {
    return !this.#stopping;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<Batch>> {
    const step = () => this.#step();
    const result = this.#lastStep.then(step, step);
    this.#lastStep = result;
    return result;
  }

  async return(): Promise<IteratorResult<Batch>> {
    this.#isDone = true;
    await this.end(new GpuError('CANCELLED', 'The epoch is over'));
    return DONE;
  }

  /** Frees everything but retained batches. A loop that is still going fails with `reason`. */
  end(reason: unknown): Promise<void> {
    this.#current?.leave();
    return this.#stop(reason);
  }

  async #start(from: Position, after: Promise<void> | undefined): Promise<Prefetcher> {
    const { source, route, ring } = this.#parts;
    const { signal } = this.#ending;
    await after;
    signal.throwIfAborted();
    await route.prepare?.(signal);
    signal.throwIfAborted();
    return new Prefetcher(this.#parts, from.epoch, source.read(from, signal, ring.batchesPerLoad), signal);
  }

  async #step(): Promise<IteratorResult<Batch>> {
    if (this.#isDone) return DONE;
    try {
      this.#current?.leave();
      await pace();
      this.#current = await (await this.#prefetcher).take();
      this.#ending.signal.throwIfAborted();
      // Batches that were loaded ahead would otherwise come with closed buffers.
      if (this.#parts.settings.device?.closed) throw new GpuError('CLOSED', 'The device is closed');
    } catch (error) {
      const wasLeft = this.#isDone;
      await this.return();
      if (wasLeft) return DONE;
      throw error;
    }
    const batch = this.#current;
    if (!batch) {
      this.position = { epoch: this.number + 1, batch: 0 };
      return this.return();
    }
    this.position = { epoch: this.number, batch: batch.index + 1 };
    this.#parts.meter.batches++;
    this.#parts.meter.samples += batch.validSize;
    return { done: false, value: batch };
  }

  /** Stops loading, but leaves the consumer the batch that it is working on. */
  #stop(reason: unknown): Promise<void> {
    this.#parts.settings.signal?.removeEventListener('abort', this.#onAbort);
    this.#stopping ??= this.#prefetcher.then(
      (prefetcher) => prefetcher.discard(),
      () => {},
    );
    this.#ending.abort(reason);
    return this.#stopping;
  }
}
