import type { Device } from 'gpu-streams';
import { checkFlag, checkInteger, checkOptions, closedError, GpuError, printAs } from '#support';
import type { LoaderStats } from '../delivery/stats.js';
import { type Position, startOf } from '../order/position.js';
import type { Shard } from '../order/shard.js';
import type { AnyFields, Fields } from '../storage/fields.js';
import type { Batch } from './batch.js';
import { Epoch } from './epoch.js';
import { createParts, type Parts } from './parts.js';
import { describeState, type LoaderState, positionOf, type RestoreOptions } from './state.js';
import type { BatchData, BatchExtra, LoaderOptions, LoaderSource } from './types.js';

/**
 * Delivers a source's samples in batches, to a device or as typed arrays, and prepares the next ones meanwhile.
 * Each `for await` loop is one epoch, and the next loop is the next epoch, also after a `break`.
 *
 * @example
 * await using loader = new DataLoader(dataset, { device, batchSize: 256, shuffle: true, seed: 1 });
 * for await (const batch of loader) stream.launch(step, { threads: batch.size }, [batch.data.image]);
 */
export class DataLoader<
  const F extends AnyFields = Fields,
  On extends Device | undefined = undefined,
  Transformed = undefined,
  Sample extends object = object,
> implements AsyncDisposable
{
  readonly #parts: Parts;
  /** Where the next loop starts. */
  #next: Position = startOf(0);
  /** The latest loop since the loader was made or restored. */
  #loop: Epoch | undefined;
  #earlierLoops: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  /**
   * @param source - A data set, the result of its `map`, an object with `get`, or an iterable of samples.
   * @throws TypeError or RangeError for an option that is unknown, out of range or at odds with another, and
   * for no `shard` in one of several ranks that a launcher has started.
   */
  constructor(source: LoaderSource<F, Sample>, options: LoaderOptions<F, On, Transformed, Sample>) {
    this.#parts = createParts(source, options as LoaderOptions);
  }

  /** Batches in an epoch, the same on every rank. Undefined for an iterable or a `batchSampler`. */
  get length(): number | undefined {
    return this.#parts.source.outline.batches(this.#loop?.isRunning ? this.#loop.position : this.#next);
  }

  /** The epoch of the running loop, or else of the next one, from 0. */
  get epoch(): number {
    return this.#loop?.isRunning ? this.#loop.number : this.#next.epoch;
  }

  /** This process's rank and the size of its world, which are 0 and 1 without the option `shard`. */
  get shard(): Required<Shard> {
    return { ...this.#parts.settings.shard };
  }

  /**
   * Starts an epoch. An earlier loop that is still going fails with `CANCELLED`.
   *
   * @throws GpuError `CLOSED` if the loader is closed. The loop throws a sample's or `transform`'s error, `BAD_DATA`
   * for a file that cannot be read, `OUT_OF_MEMORY`, or the signal's reason.
   */
  [Symbol.asyncIterator](): AsyncIterableIterator<
    Batch<Transformed extends object ? Transformed : BatchData<F, On>, On, BatchExtra<F, Sample>>
  > {
    this.#checkOpen();
    this.#endLoop(new GpuError('CANCELLED', 'Another loop over the loader has begun'));
    this.#loop = new Epoch(this.#parts, this.#next, this.#earlierLoops);
    this.#next = startOf(this.#next.epoch + 1);
    return this.#loop as AsyncIterableIterator<Batch<never, On, never>>;
  }

  /** Counts, the route that rows take, and whether reading, copying or the consumer is the bottleneck. */
  stats(): LoaderStats {
    return this.#parts.meter.report(this.#parts.route.name);
  }

  /** The point just after the latest batch that was handed out, also once its loop has been left. */
  state(): LoaderState {
    const { source, settings } = this.#parts;
    return describeState(this.#loop?.position ?? this.#next, source, settings);
  }

  /**
   * Makes the next loop the rest of the saved epoch. A loader that was given no seed takes the saved one.
   *
   * @param state - What {@link state} returned, in this process or another.
   * @throws RangeError if the state is of another data set or order, lies past the end of its epoch, or without
   * `reshard` is of another world, batch size or way of batching. The loader then stays as it was.
   */
  restore(state: LoaderState, options: RestoreOptions = {}): void {
    this.#checkOpen();
    checkOptions('restore', options, ['reshard']);
    const reshard = checkFlag('reshard', options.reshard, false);
    const { settings, source } = this.#parts;
    const seed = settings.hasOwnSeed ? settings.seed : state?.seed;
    const position = positionOf(state, source, { ...settings, seed }, reshard);
    settings.seed = checkInteger('state.seed', seed, 0);
    this.#endLoop(new GpuError('CANCELLED', 'The loader was restored during a loop'));
    this.#loop = undefined;
    this.#next = position;
  }

  /** Ends a running loop with `CLOSED` and frees the cache and the worker threads. The source and retained batches stay open. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  /** Calls {@link close}, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #close(): Promise<void> {
    this.#endLoop(closedError('loader'));
    await this.#earlierLoops;
    const { route, stager, source } = this.#parts;
    route.close?.();
    stager?.[Symbol.dispose]();
    await source.close?.();
  }

  #endLoop(reason: GpuError): void {
    if (this.#loop) this.#earlierLoops = this.#loop.end(reason);
  }

  #checkOpen(): void {
    if (this.#closing) throw closedError('loader');
  }
}

printAs(DataLoader, (loader) => {
  const { rank, world } = loader.shard;
  const batches = loader.length === undefined ? '' : `${loader.length} batches, `;
  return `${batches}epoch ${loader.epoch}, ${loader.stats().route}${world > 1 ? `, rank ${rank} of ${world}` : ''}`;
});
