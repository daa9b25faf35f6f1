import { setMaxListeners } from 'node:events';
import { closedError, GpuError, onAbort, pace, whenDropped } from '#support';
import { type Position, startOf } from '../order/position.js';
import { SampleError } from '../sources/samples/skipper.js';
import type { Batch } from './batch.js';
import { type Parts, ringFor } from './parts.js';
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
  #started: Prefetcher | undefined;
  readonly #from: Position;
  #forgetSignal: (() => void) | undefined;
  /** Has this loop once for each call of `next` that has not settled. */
  readonly #waiting: Epoch[] = [];
  #lastStep: Promise<unknown> = Promise.resolve();
  #current: Batch | undefined;
  #stopping: Promise<void> | undefined;
  #isConsumersTurn = false;
  #isFirst = true;
  #isDone = false;

  /** Nothing starts before `after` resolves, so that two epochs never hold memory together. */
  constructor(parts: Parts, from: Position, after: Promise<void> | undefined) {
    this.number = from.epoch;
    this.position = from;
    this.#from = from;
    this.#parts = parts;
    setMaxListeners(0, this.#ending.signal); // Every running get() may listen.
    onAbort(this.#ending.signal, () => {}); // Or each wait would add and remove the listener that they share.
    this.#prefetcher = this.#start(from, after);
    this.#prefetcher.catch(() => {}); // next() reports it.
    const { signal } = parts.settings;
    if (signal?.aborted) void this.#stop(signal.reason);
    else if (signal) this.#forgetSignal = Epoch.#follow(signal, new WeakRef(this), this.#waiting);
  }

  /** A signal may outlive a loop that was dropped, so it holds the loop only through `waiting`. */
  static #follow(signal: AbortSignal, loop: WeakRef<Epoch>, waiting: Epoch[]): () => void {
    const forget = onAbort(signal, () => {
      const epoch = waiting[0] ?? loop.deref();
      if (epoch) void epoch.#stop(signal.reason);
    });
    whenDropped(loop.deref() as Epoch, forget);
    return forget;
  }

  get isRunning(): boolean {
    return !this.#stopping;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<Batch>> {
    this.#waiting.push(this);
    const step = () => this.#step();
    const result = this.#lastStep.then(step, step);
    this.#lastStep = result;
    return result;
  }

  async return(): Promise<IteratorResult<Batch>> {
    this.#isDone = true;
    await this.end(new GpuError('CANCELLED', 'The epoch is over'));
    await pace();
    return DONE;
  }

  /** Frees everything but retained batches. A loop that is still going fails with `reason`. */
  end(reason: unknown): Promise<void> {
    this.#leaveBatch();
    return this.#stop(reason);
  }

  async #start(from: Position, after: Promise<void> | undefined): Promise<Prefetcher> {
    const { source, route } = this.#parts;
    const { signal } = this.#ending;
    await after;
    signal.throwIfAborted();
    await source.prepare?.();
    await route.prepare?.(signal, source.datasetIn?.(from));
    signal.throwIfAborted();
    const ring = ringFor(this.#parts);
    return new Prefetcher(
      this.#parts,
      from.epoch,
      source.read(from, signal, ring.batchesPerLoad),
      ring,
      signal,
    );
  }

  async #step(): Promise<IteratorResult<Batch>> {
    const { settings, source, route, meter } = this.#parts;
    try {
      if (this.#isDone) return this.return();
      this.#leaveBatch();
      const turn = pace();
      if (turn) await turn;
      this.#started ??= await this.#prefetcher;
      this.#current = this.#started.takeReady() ?? (await this.#started.take());
      this.#ending.signal.throwIfAborted();
      // Batches that were loaded ahead would otherwise come with closed buffers.
      if (settings.device?.closed) throw closedError('device');
      if (!this.#current) await source.endEpoch?.(this.#from, this.#ending.signal);
    } catch (error) {
      const wasLeft = this.#isDone;
      await this.return();
      if (wasLeft) return DONE;
      throw error instanceof SampleError ? error.unwrap() : error;
    } finally {
      this.#waiting.pop();
    }
    const batch = this.#current;
    if (!batch) {
      this.position = startOf(this.number + 1);
      return this.return();
    }
    if (this.#isFirst) route.improve?.();
    this.#isFirst = false;
    this.position = { ...this.#from, batch: batch.index + 1 };
    meter.batches++;
    meter.samples += batch.validSize;
    meter.beginTurn();
    this.#isConsumersTurn = true;
    return { done: false, value: batch };
  }

  #leaveBatch(): void {
    if (this.#isConsumersTurn) this.#parts.meter.endTurn();
    this.#isConsumersTurn = false;
    this.#current?.leave();
  }

  /** Stops loading, but leaves the consumer the batch that it is working on. */
  #stop(reason: unknown): Promise<void> {
    this.#forgetSignal?.();
    this.#stopping ??= this.#prefetcher.then(
      (prefetcher) => prefetcher.discard(),
      () => {},
    );
    this.#ending.abort(reason);
    return this.#stopping;
  }
}
