import {
  type AbortOptions,
  assertInternal,
  checkFlag,
  checkFunction,
  checkInteger,
  checkOptionalFunction,
  checkOptions,
  checkPriority,
  checkSignal,
  checkString,
  closedError,
  GpuError,
  INTERNAL,
  type Internal,
  onAbort,
  openSource,
  pace,
  printAs,
  signalOf,
} from '#support';
import type { Device } from '../device/device.js';
import { Batcher, type BatchWork } from './batcher.js';
import type { BatcherOptions } from './batcher-options.js';
import { Job } from './job.js';
import { JobRunner } from './job-runner.js';
import type { MapOptions, MapWork, PoolCloseOptions, PoolOptions, PoolWork, RunOptions } from './options.js';
import { poolMapStage } from './pipeline/job-stages.js';
import { Loop } from './pipeline/loop.js';
import { createPipeline, type Pipeline, type PipelineOptions } from './pipeline/pipeline.js';

const MAX_STREAMS = 1024;
const POOL_OPTIONS = ['streams', 'name', 'priority', 'batchLaunches'];
const RUN_OPTIONS = ['priority', 'signal', 'onDiscard'];
const MAP_OPTIONS = [...RUN_OPTIONS, 'ordered', 'prefetch', 'onDrop'];

/**
 * Runs jobs over several streams, so that one job's copies overlap another's kernels. A job has its stream to itself
 * until its device work has ended, and inherits no failure from the job before it. Made by `device.createPool`.
 */
export class StreamPool implements AsyncDisposable {
  /** The device of its streams. */
  readonly device: Device;
  /** How many streams the pool has, and so how many jobs run at once. */
  readonly size: number;
  readonly #runner: JobRunner;
  #pastDeadline = false;

  /** @internal */
  constructor(key: Internal, device: Device, options?: PoolOptions) {
    assertInternal(key, 'StreamPool', 'device.createPool');
    const {
      streams = 4,
      name = 'pool',
      priority,
      batchLaunches,
    } = checkOptions('createPool', options, POOL_OPTIONS);
    checkString('name', name);
    this.device = device;
    this.size = checkInteger('streams', streams, 1, MAX_STREAMS);
    this.#runner = new JobRunner(
      device,
      Array.from({ length: streams }, (_, i) => ({ name: `${name} ${i + 1}`, priority, batchLaunches })),
    );
  }

  /** How many jobs wait for a stream. */
  get queued(): number {
    return this.#runner.queued;
  }

  /** How many jobs hold a stream, aborted ones included. */
  get running(): number {
    return this.#runner.running;
  }

  /** Whether `close` has been called. */
  get closed(): boolean {
    return this.#runner.closed;
  }

  /**
   * Calls `work` as soon as a stream is free, and resolves with its result once all that it queued there has ended.
   *
   * @throws At the call, a `TypeError` or `RangeError` for a bad argument. Rejects with what `work` threw, the failure
   * of a command that it did not await, the signal's reason, `CLOSED`, `CANCELLED`, `DEVICE_FAULT`, or `DEADLOCK` if
   * every stream is held by a job that waits for this pool.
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
      const stopListening = signal && onAbort(signal, () => this.#runner.cancel(job, signal.reason));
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
      this.#runner.submit(job);
    });
  }

  /**
   * Runs a job for each item and yields the results, staying at most `prefetch` items ahead of the consumer.
   * Leaving the loop closes the source and aborts the jobs in hand, without waiting for the device.
   *
   * @throws At the call, a `TypeError` or `RangeError` for a bad argument, or `CLOSED`. The loop throws the error of a
   * job or of the source in its turn, or the signal's reason.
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
    const { priority, signal, onDiscard } = checkJob(work, options);
    const stage = poolMapStage(
      work,
      { pool: this, priority, prefetch: checkInteger('prefetch', prefetch, 1, Number.MAX_SAFE_INTEGER) },
      {
        ordered: checkFlag('ordered', ordered, true),
        onDrop: checkOptionalFunction('onDrop', onDrop),
        onDiscard,
      },
    );
    if (this.closed) throw closedError('pool', 'map');
    return new Loop(openSource(items), [stage], signal ? [signal] : []);
  }

  /**
   * Makes a {@link Batcher}, which gathers single items for as long as they wait for a stream, and runs them as one job.
   *
   * @param work Gives an array with a result for each item. After a failure it is called again with each half.
   * @throws A `TypeError` or a `RangeError` for a bad argument, and `CLOSED` if the pool is closed.
   * @example
   * const batcher = pool.batcher((queries: Query[], stream) => search(queries, stream), { maxSize: 16 });
   * const matches = await batcher.run(query, { signal });
   */
  batcher<Item, Result>(
    work: BatchWork<Item, Result>,
    options: BatcherOptions<Result, Item>,
  ): Batcher<Item, Result> {
    if (this.closed) throw closedError('pool', 'batcher');
    return new Batcher(INTERNAL, this, () => this.#runner.isCalledByOwnJob, work, options);
  }

  /**
   * Starts a {@link Pipeline}: stages that overlap in bounded memory, and whose buffers need no closing.
   *
   * @param items Anything that {@link map} takes. Its buffers stay the caller's.
   * @throws A `TypeError` or a `RangeError` for a bad argument, and `CLOSED` if the pool is closed.
   * @example
   * for await (const moved of pool.pipeline(frames).map(upload).window(2).map(countMotion)) console.log(moved);
   */
  pipeline<Item>(items: Iterable<Item> | AsyncIterable<Item>, options?: PipelineOptions): Pipeline<Item> {
    if (this.closed) throw closedError('pool', 'pipeline');
    return createPipeline(this, items, options);
  }

  /**
   * Resolves when no job is queued or running.
   *
   * @throws Rejects with the signal's reason, or with `DEADLOCK` inside one of the pool's jobs.
   */
  async onIdle(options?: AbortOptions): Promise<void> {
    const signal = signalOf('onIdle', options);
    this.#refuseInsideJob('onIdle');
    await this.#runner.whenIdle(signal);
    await pace();
  }

  /**
   * Refuses new jobs, waits for those already accepted and closes the streams. After a deadline has passed, each
   * stream closes when its job ends, and closing again does not wait.
   *
   * @throws Rejects with the signal's reason, or with `DEADLOCK` inside one of the pool's jobs.
   */
  async close(options?: PoolCloseOptions): Promise<void> {
    const signal = checkSignal(checkOptions('close', options, ['cancelPending', 'signal']).signal);
    const cancelPending = checkFlag('cancelPending', options?.cancelPending, false);
    this.#refuseInsideJob('close');
    this.#runner.close();
    if (cancelPending) {
      const message = 'The pool was closed before the job started';
      this.#runner.cancelQueued(new GpuError('CANCELLED', message, { operation: 'run' }));
    }
    if (this.#runner.idle || this.#pastDeadline) return pace();
    try {
      await this.#runner.whenIdle(signal);
    } catch (reason) {
      if (!signal?.aborted) throw reason;
      this.#pastDeadline = true;
      this.#runner.cancelQueued(reason);
      this.#runner.cancelRunning(reason);
      throw reason;
    }
  }

  /** Calls {@link close}, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #refuseInsideJob(operation: string): void {
    if (!this.#runner.isCalledByOwnJob) return;
    throw new GpuError('DEADLOCK', `A job called ${operation} on its own pool, which waits for that job`, {
      operation,
    });
  }
}

printAs(
  StreamPool,
  ({ size, running, queued, device, closed }) =>
    `${size} streams on ${device.info.id}, ${running} running, ${queued} queued${closed ? ', closed' : ''}`,
);

/** Checks what `run` and `map` share, and fills in the defaults. */
function checkJob(work: unknown, options: RunOptions | undefined) {
  checkFunction('work', work);
  const { priority = 0, onDiscard } = options ?? {};
  return {
    priority: checkPriority(priority),
    onDiscard: checkOptionalFunction('onDiscard', onDiscard),
    signal: checkSignal(options?.signal),
  };
}
