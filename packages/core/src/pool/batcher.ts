import { types } from 'node:util';
import {
  type AbortOptions,
  abortable,
  assertInternal,
  checkFunction,
  closedError,
  GpuError,
  type GpuErrorCode,
  giveBack,
  type Internal,
  now,
  onAbort,
  pace,
  printAs,
  signalOf,
  wrongType,
} from '#support';
import type { Stream } from '../api/stream.js';
import { inThisContext } from '../engine/scope.js';
import { type BatcherOptions, type BatcherSettings, settingsOf } from './batcher-options.js';
import type { JobContext } from './options.js';
import type { StreamPool } from './pool.js';

/** Answers a batch with one result for each item, in order. An `Error` in a result's place fails that item alone. */
export type BatchWork<Item, Result> = (
  items: Item[],
  stream: Stream,
  context: JobContext,
) => readonly (Result | Error)[] | PromiseLike<readonly (Result | Error)[]>;

/** What a batcher has done so far. An item that is tried again, after its batch has failed, counts again. */
export interface BatcherStats {
  /** How many items the work has been given. */
  items: number;
  /** How many times the work has been called. */
  batches: number;
  /** The time that those items waited for a stream, added up. */
  waitMs: number;
}

/** Failures that no item can have caused, so that smaller batches would fail too. */
const HOPELESS: readonly GpuErrorCode[] = ['CANCELLED', 'CLOSED', 'DEADLOCK', 'DEVICE_FAULT'];

/** One call of `run` that has not settled. */
interface Request<Item, Result> {
  readonly item: Item;
  readonly size: number;
  batch: Batch<Item, Result>;
  /** When it joined that batch. */
  joinedAt: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** The requests of one pool job. A request leaves it when it settles. */
class Batch<Item, Result> {
  readonly requests = new Set<Request<Item, Result>>();
  /** Aborts when every caller has. */
  readonly abandoned = new AbortController();
  /** Whether the work has been called with its items. */
  started = false;
  /** The largest size of the items that have joined it. */
  largest = 0;
}

/**
 * Turns single requests into batches, with no timer. A batch is a job in the pool, and takes in items for as long as
 * it waits for a stream: an idle device answers at once, and a busy one gets full batches. Made by `pool.batcher`.
 */
export class Batcher<Item, Result> implements AsyncDisposable {
  /** The most items in one batch. */
  readonly maxSize: number;
  readonly #pool: StreamPool;
  readonly #work: BatchWork<Item, Result>;
  readonly #settings: BatcherSettings<Result, Item>;
  readonly #stats: BatcherStats = { items: 0, batches: 0, waitMs: 0 };
  readonly #isInsideJob: () => boolean;
  readonly #underWay = new Set<Promise<void>>();
  #open: Batch<Item, Result> | undefined;
  #queued = 0;
  #closed = false;

  /** @internal */
  constructor(
    key: Internal,
    pool: StreamPool,
    isInsideJob: () => boolean,
    work: BatchWork<Item, Result>,
    options: BatcherOptions<Result, Item>,
  ) {
    assertInternal(key, 'Batcher', 'pool.batcher');
    this.#settings = settingsOf(options);
    this.maxSize = this.#settings.maxSize;
    this.#pool = pool;
    this.#isInsideJob = isInsideJob;
    // A batch serves many callers, so it must not see the context of the one that happened to begin it.
    this.#work = inThisContext(checkFunction('work', work));
  }

  /** How many items wait for a stream. */
  get queued(): number {
    return this.#queued;
  }

  /** Whether `close` has been called. */
  get closed(): boolean {
    return this.#closed;
  }

  /**
   * Adds an item to the next batch, and resolves with its result once that batch's device work has ended.
   * If a batch fails, each half of it is tried again, until the error reaches only the items that cause it.
   *
   * @param options Its `signal` ends this wait, and takes the item out of a batch that has not started.
   * @throws Rejects with `OVERFLOW` if `maxQueued` items wait, `CLOSED` if the batcher or its pool is closed, a
   * `RangeError` if the item's size is above `maxCost`, or the error of the work.
   */
  run(item: Item, options?: AbortOptions): Promise<Result> {
    return new Promise((resolve, reject) => {
      const signal = signalOf('run', options);
      signal?.throwIfAborted();
      const size = this.#settings.sizeOf(item);
      if (this.#closed || this.#pool.closed) throw closedError(this.#closed ? 'batcher' : 'pool', 'run');
      if (this.#queued >= this.#settings.maxQueued) {
        throw new GpuError('OVERFLOW', `${this.#queued} items already wait for a stream`, {
          operation: 'run',
        });
      }

      // A job's item gets a batch of its own, so that the pool sees the job wait and can report a deadlock.
      const shares = !this.#isInsideJob();
      const open = shares ? this.#open : undefined;
      const batch = open && this.#hasRoom(open, size) ? open : new Batch<Item, Result>();
      const leaving =
        <T>(settle: (outcome: T) => void) =>
        (outcome: T) => {
          stopListening?.();
          this.#leave(request);
          settle(outcome);
        };
      const request = { item, size, batch, joinedAt: 0, resolve: leaving(resolve), reject: leaving(reject) };
      const stopListening = signal && onAbort(signal, () => this.#withdraw(request, signal.reason));
      this.#join(request, batch);
      if (batch === open) return;
      if (shares) this.#open = batch;
      this.#submit(batch);
    });
  }

  /** Counts the items and batches so far, and the time that they waited. Never throws. */
  stats(): BatcherStats {
    return { ...this.#stats };
  }

  /**
   * Refuses new items with `CLOSED`, and resolves when those already accepted have settled. The pool stays open.
   *
   * @param options Its `signal` ends only this wait.
   * @throws Rejects with `DEADLOCK` inside a job of the pool, which the batches may be waiting for.
   */
  async close(options?: AbortOptions): Promise<void> {
    const signal = signalOf('close', options);
    if (this.#underWay.size > 0 && this.#isInsideJob()) {
      const message = 'A job closed a batcher of its own pool, whose batches may wait for that job';
      throw new GpuError('DEADLOCK', message, { operation: 'close' });
    }
    this.#closed = true;
    while (this.#underWay.size > 0) await abortable(Promise.all(this.#underWay), signal);
  }

  /** Calls {@link close}, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #hasRoom({ requests, largest }: Batch<Item, Result>, size: number): boolean {
    const count = requests.size + 1;
    return count <= this.maxSize && count * Math.max(largest, size) <= this.#settings.maxCost;
  }

  #join(request: Request<Item, Result>, batch: Batch<Item, Result>): void {
    request.batch = batch;
    request.joinedAt = now();
    batch.requests.add(request);
    batch.largest = Math.max(batch.largest, request.size);
    this.#queued++;
  }

  #leave(request: Request<Item, Result>): void {
    const { batch } = request;
    if (batch.requests.delete(request) && !batch.started) this.#queued--;
  }

  #withdraw(request: Request<Item, Result>, reason: unknown): void {
    const { batch } = request;
    request.reject(reason);
    if (batch.requests.size > 0) return;
    this.#seal(batch);
    batch.abandoned.abort(reason);
  }

  #seal(batch: Batch<Item, Result>): void {
    if (this.#open === batch) this.#open = undefined;
  }

  #submit(batch: Batch<Item, Result>): void {
    const answering = this.#answer(batch).then(() => void this.#underWay.delete(answering));
    this.#underWay.add(answering);
  }

  /** Runs a batch and settles its requests. Never rejects. */
  async #answer(batch: Batch<Item, Result>): Promise<void> {
    let asked: Request<Item, Result>[] = [];
    const job = async (stream: Stream, context: JobContext) => {
      await undefined; // Even on an idle pool, the items of one synchronous loop share a batch.
      this.#seal(batch);
      asked = [...batch.requests];
      batch.started = true;
      this.#queued -= asked.length;
      if (asked.length === 0) return [];
      this.#count(asked);
      const items = asked.map(({ item }) => item);
      return this.#work(items, stream, context);
    };
    const onDiscard = (results: unknown) => this.#discard(results);

    try {
      const results = await this.#pool.run(job, {
        priority: this.#settings.priority,
        signal: batch.abandoned.signal,
        onDiscard,
      });
      await this.#deliver(batch, asked, results);
    } catch (error) {
      this.#seal(batch);
      const isHopeless = !batch.started || (error instanceof GpuError && HOPELESS.includes(error.code));
      if (isHopeless || asked.length === 1 || this.#pool.closed) this.#fail(batch, error);
      else this.#retryInHalves(batch);
    }
  }

  #count(asked: readonly Request<Item, Result>[]): void {
    const start = now();
    this.#stats.batches++;
    this.#stats.items += asked.length;
    for (const { joinedAt } of asked) this.#stats.waitMs += start - joinedAt;
  }

  async #deliver(
    batch: Batch<Item, Result>,
    asked: readonly Request<Item, Result>[],
    results: readonly (Result | Error)[],
  ): Promise<void> {
    if (!Array.isArray(results) || results.length !== asked.length) {
      this.#discard(results);
      const wanted = `an array with a result for each of its ${asked.length} items`;
      return this.#fail(batch, wrongType("what a batch's work returns", wanted, results));
    }
    for (const [i, request] of asked.entries()) {
      const result = results[i];
      if (!batch.requests.has(request)) this.#discard([result]);
      else if (isError(result)) request.reject(result);
      else request.resolve(result as Result);
      await pace(); // Other requests need not wait until the callers of a whole batch have been served.
    }
  }

  #retryInHalves(failed: Batch<Item, Result>): void {
    const requests = [...failed.requests];
    const middle = Math.ceil(requests.length / 2);
    for (const half of [requests.slice(0, middle), requests.slice(middle)]) {
      const batch = new Batch<Item, Result>();
      for (const request of half) this.#join(request, batch);
      if (half.length > 0) this.#submit(batch);
    }
  }

  #fail(batch: Batch<Item, Result>, error: unknown): void {
    for (const request of batch.requests) request.reject(error);
  }

  #discard(results: unknown): void {
    if (!Array.isArray(results)) return;
    for (const result of results) if (!isError(result)) giveBack(this.#settings.onDiscard, result);
  }
}

function isError(value: unknown): value is Error {
  return value instanceof Error || types.isNativeError(value);
}

printAs(
  Batcher,
  ({ maxSize, queued, closed }) => `up to ${maxSize} items, ${closed ? 'closed' : `${queued} queued`}`,
);
