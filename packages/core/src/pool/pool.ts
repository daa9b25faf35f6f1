import {
  type AbortOptions,
  abortable,
  checkFlag,
  checkFunction,
  checkInteger,
  checkOptions,
  checkSignal,
  checkString,
  closedError,
  expectation,
  GpuError,
  onAbort,
  signalOf,
} from '#support';
import type { Device } from '../device.js';
import { Job } from './job.js';
import { MapIterator } from './map.js';
import type { MapOptions, MapWork, PoolCloseOptions, PoolOptions, PoolWork, RunOptions } from './options.js';
import { Scheduler } from './scheduler.js';
import { openSource } from './source.js';

const MAX_STREAMS = 1024;
const RUN_OPTIONS = ['priority', 'signal', 'onDiscard'];
const MAP_OPTIONS = [...RUN_OPTIONS, 'ordered', 'prefetch', 'onDrop'];

/**
 * Runs jobs over several streams, so that one job's copies overlap another's kernels. A job has its stream to itself
 * until its device work has ended, and inherits no failure from the job before it. Made by `device.createPool`.
 */
export class StreamPool implements AsyncDisposable {
  readonly device: Device;
  /** How many streams the pool has, and so how many jobs run at once. */
  readonly size: number;
  readonly #scheduler: Scheduler;
  #pastDeadline = false;

  /** @internal */
  constructor(device: Device, options?: PoolOptions) {
    const {
      streams = 4,
      name = 'pool',
      priority,
    } = checkOptions('createPool', options, ['streams', 'name', 'priority']);
    checkString('name', name);
    this.device = device;
    this.size = checkInteger('streams', streams, 1, MAX_STREAMS);
    this.#scheduler = new Scheduler(
      device,
      Array.from({ length: streams }, (_, i) => ({ name: `${name} ${i + 1}`, priority })),
    );
  }

  /** How many jobs wait for a stream. */
  get queued(): number {
    return this.#scheduler.queued;
  }

  /** How many jobs hold a stream, aborted ones included. */
  get running(): number {
    return this.#scheduler.running;
  }

  /** Whether `close` has been called. */
  get closed(): boolean {
    return this.#scheduler.closed;
  }

  /**
   * Calls `work` as soon as a stream is free, and resolves with its result once all that it queued there has ended.
   * Rejects with what `work` threw, or with the failure of a command that it did not await.
   *
   * @example
   * const sums = await pool.run((stream) => {
   *   stream.launch(sumRows, { threads: rows }, [out, matrix, rows]);
   *   return stream.read(out);
   * });
   */
  run<Result>(work: PoolWork<Result>, options?: RunOptions<Awaited<Result>>): Promise<Awaited<Result>>;
  run(work: PoolWork<unknown>, options?: RunOptions): Promise<unknown> {
    const { priority, signal, onDiscard } = checkJob(work, checkOptions('run', options, RUN_OPTIONS));
    if (signal?.aborted) return Promise.reject(signal.reason);
    return new Promise((resolve, reject) => {
      const stopListening = signal && onAbort(signal, () => this.#scheduler.cancel(job, signal.reason));
      const job = new Job({
        priority,
        work,
        onDiscard,
        settle(outcome) {
          stopListening?.();
          if (outcome.ok) resolve(outcome.value);
          else reject(outcome.error);
        },
      });
      this.#scheduler.submit(job);
    });
  }

  /**
   * Runs a job for each item and yields the results, staying at most `prefetch` items ahead of the consumer.
   * Leaving the loop closes the source and aborts the jobs in hand, without waiting for the device.
   *
   * @example
   * for await (const counts of pool.map(createReadStream(path), countBytes)) total.add(counts);
   */
  map<Item, Result>(
    items: Iterable<Item> | AsyncIterable<Item>,
    work: MapWork<Item, Result>,
    options?: MapOptions<Item, Awaited<Result>>,
  ): AsyncIterableIterator<Awaited<Result>, undefined>;
  map(
    items: Iterable<unknown> | AsyncIterable<unknown>,
    work: MapWork<unknown, unknown>,
    options?: MapOptions,
  ): AsyncIterableIterator<unknown, undefined> {
    const { ordered, prefetch = this.size, onDrop } = checkOptions('map', options, MAP_OPTIONS);
    const settings = {
      ...checkJob(work, options),
      ordered: checkFlag('ordered', ordered, true),
      prefetch: checkInteger('prefetch', prefetch, 1, Number.MAX_SAFE_INTEGER),
      onDrop: onDrop === undefined ? undefined : checkFunction('onDrop', onDrop),
    };
    if (this.closed) throw closedError('pool', 'map');
    return new MapIterator(this.#scheduler, openSource(items), work, settings);
  }

  /** Resolves when no job is queued or running. */
  async onIdle(options?: AbortOptions): Promise<void> {
    const signal = signalOf('onIdle', options);
    this.#refuseInsideJob('onIdle');
    await abortable(this.#scheduler.whenIdle(), signal);
  }

  /**
   * Refuses new jobs, waits for those already accepted and closes the streams. After a deadline has passed, each
   * stream closes when its job ends, and closing again does not wait.
   */
  async close(options?: PoolCloseOptions): Promise<void> {
    const signal = checkSignal(checkOptions('close', options, ['cancelPending', 'signal']).signal);
    const cancelPending = checkFlag('cancelPending', options?.cancelPending, false);
    this.#refuseInsideJob('close');
    this.#scheduler.close();
    if (cancelPending) {
      const message = 'The pool was closed before the job started';
      this.#scheduler.cancelQueued(new GpuError('CANCELLED', message, { operation: 'run' }));
    }
    if (this.#scheduler.idle || this.#pastDeadline) return;
    try {
      await abortable(this.#scheduler.whenIdle(), signal);
    } catch (reason) {
      this.#pastDeadline = true;
      this.#scheduler.cancelQueued(reason);
      this.#scheduler.cancelRunning(reason);
      throw reason;
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #refuseInsideJob(operation: string): void {
    if (this.#scheduler.callers().length === 0) return;
    throw new GpuError('DEADLOCK', `A job called ${operation} on its own pool, which waits for that job`, {
      operation,
    });
  }
}

/** Checks what `run` and `map` share, and fills in the defaults. */
function checkJob(work: unknown, options: RunOptions | undefined) {
  checkFunction('work', work);
  const { priority = 0, onDiscard } = options ?? {};
  if (typeof priority !== 'number' || Number.isNaN(priority)) {
    throw new TypeError(expectation('priority', 'a number', priority));
  }
  if (onDiscard !== undefined) checkFunction('onDiscard', onDiscard);
  return { priority, onDiscard, signal: checkSignal(options?.signal) };
}
