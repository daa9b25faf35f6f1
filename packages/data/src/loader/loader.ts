import { type Device, GpuError } from 'gpu-streams';
import { checkInteger, isObject, wrongType } from '../arguments.js';
import { Dataset } from '../dataset/dataset.js';
import { DatasetFeed } from '../feeds/dataset-feed.js';
import type { Feed, FeedContext } from '../feeds/feed.js';
import { IndexedFeed } from '../feeds/indexed-feed.js';
import { IterableFeed } from '../feeds/iterable-feed.js';
import { isIterable } from '../feeds/pull.js';
import type { Fields } from '../fields.js';
import type { Batch } from './batch.js';
import { Epoch } from './epoch.js';
import type { Parts } from './prefetcher.js';
import { resolveSettings, type SourceKind } from './settings.js';
import type { Shard } from './shard.js';
import { describeState, type LoaderState, type Position, positionOf } from './state.js';
import { type LoaderStats, Meter } from './stats.js';
import { Streams } from './streams.js';
import type { BatchData, IndexedSource, LoaderOptions, LoaderSource } from './types.js';

/**
 * Delivers a source's samples in batches, to a device or as typed arrays, and prepares the next ones meanwhile.
 * Each `for await` loop is one epoch, and the next loop is the next epoch, also after a `break`.
 *
 * @example
 * await using loader = new DataLoader(dataset, { device, batchSize: 256, shuffle: true, seed: 1 });
 * for await (const batch of loader) stream.launch(step, { threads: batch.size }, [batch.data.image]);
 */
export class DataLoader<
  const F extends Fields = Fields,
  On extends Device | undefined = undefined,
  Transformed = undefined,
  Sample extends object = object,
> implements AsyncDisposable
{
  readonly #parts: Parts;
  /** Where the next loop starts. */
  #next: Position = { epoch: 0, batch: 0 };
  /** The latest loop since the loader was made or restored. */
  #loop: Epoch | undefined;
  #earlierLoops: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(source: LoaderSource<F, Sample>, options: LoaderOptions<F, On, Transformed, Sample>) {
    this.#parts = assemble(source, options as LoaderOptions);
  }

  /** Batches in an epoch, the same on every rank. Undefined for an iterable or a `batchSampler`. */
  get length(): number | undefined {
    return this.#parts.feed.batches;
  }

  /** The epoch of the running loop, or else of the next one, from 0. */
  get epoch(): number {
    return this.#loop?.isRunning ? this.#loop.number : this.#next.epoch;
  }

  /** This process's rank and the size of its world, which are 0 and 1 without the option `shard`. */
  get shard(): Required<Shard> {
    return { ...this.#parts.settings.shard };
  }

  /** Starts an epoch. An earlier loop that is still going fails with `CANCELLED`. */
  [Symbol.asyncIterator](): AsyncIterableIterator<
    Batch<Transformed extends object ? Transformed : BatchData<F, On>, On>
  > {
    this.#checkOpen();
    this.#endLoop(new GpuError('CANCELLED', 'Another loop over the loader has begun'));
    this.#loop = new Epoch(this.#parts, this.#next, this.#earlierLoops);
    this.#next = { epoch: this.#next.epoch + 1, batch: 0 };
    return this.#loop as AsyncIterableIterator<Batch<never, On>>;
  }

  /** Counts, and whether reading, copying or the consumer is the bottleneck. */
  stats(): LoaderStats {
    return this.#parts.meter.report();
  }

  /** The point just after the latest batch that was handed out, also once its loop has been left. */
  state(): LoaderState {
    const { feed, settings } = this.#parts;
    return describeState(this.#loop?.position ?? this.#next, feed.fingerprint, settings);
  }

  /**
   * Makes the next loop the rest of the saved epoch. A loader that was given no seed takes the saved one.
   *
   * @throws RangeError if the state is of another data set, seed, world, batch size or way of batching.
   */
  restore(state: LoaderState): void {
    this.#checkOpen();
    const { settings } = this.#parts;
    const seed = settings.hasOwnSeed ? settings.seed : state?.seed;
    const position = positionOf(state, { ...this.state(), seed }, this.length);
    settings.seed = checkInteger('state.seed', seed, 0);
    this.#endLoop(new GpuError('CANCELLED', 'The loader was restored during a loop'));
    this.#loop = undefined;
    this.#next = position;
  }

  /** Ends a running loop with `CLOSED` and frees the cache. The source and retained batches stay open. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #close(): Promise<void> {
    this.#endLoop(closedError());
    await this.#earlierLoops;
    this.#parts.feed.close?.();
    this.#parts.streams?.close();
  }

  #endLoop(reason: GpuError): void {
    if (this.#loop) this.#earlierLoops = this.#loop.end(reason);
  }

  #checkOpen(): void {
    if (this.#closing) throw closedError();
  }
}

function closedError(): GpuError {
  return new GpuError('CLOSED', 'The loader is closed');
}

function assemble(source: LoaderSource<Fields, object>, options: LoaderOptions): Parts {
  const build = (kind: SourceKind, createFeed: (parts: FeedContext) => Feed): Parts => {
    const settings = resolveSettings(options, kind);
    const parts = { settings, streams: settings.device && new Streams(settings.device), meter: new Meter() };
    return { ...parts, feed: createFeed(parts), vacancies: [] };
  };
  if (source instanceof Dataset) return build('a data set', (parts) => new DatasetFeed(source, parts));
  if (isIndexed(source)) return build('a source with get()', (parts) => new IndexedFeed(source, parts));
  if (isIterable(source))
    return build('an iterable', (parts) => new IterableFeed(source, options.fields, parts));
  throw wrongType(
    'source',
    'an awaited openDataset(), { length, fields, get } or an iterable of samples',
    source,
  );
}

function isIndexed(source: unknown): source is IndexedSource {
  return isObject(source) && typeof source.get === 'function';
}
