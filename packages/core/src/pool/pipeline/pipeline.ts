import {
  type AbortOptions,
  assertInternal,
  checkFunction,
  checkInteger,
  checkOptions,
  checkPriority,
  checkSignal,
  closedError,
  INTERNAL,
  type Internal,
  openSource,
  printAs,
  signalOf,
  wrongType,
} from '#support';
import type { MapWork } from '../options.js';
import type { StreamPool } from '../pool.js';
import { type MapSettings, mapStage } from './job-stages.js';
import { Loop } from './loop.js';
import type { Stage } from './pass.js';
import { filterStage, groupStage } from './stages.js';

/** The options of a pipeline's `map`. */
export interface StageOptions {
  /** The most items that the stage has taken and not passed on, up to 1,024. Default: the pool's size. */
  prefetch?: number | undefined;
  /** The priority of its jobs among those of the pool. Default: 0. */
  priority?: number | undefined;
}

/** The options of `pool.pipeline`. `prefetch` and `priority` are the defaults of its stages. */
export interface PipelineOptions extends StageOptions {
  /** Ends a loop over the pipeline with the signal's reason. */
  signal?: AbortSignal | undefined;
}

const STAGE_OPTIONS = ['prefetch', 'priority'];
const MAX_PREFETCH = 1024;

/** @internal */
export interface Definition {
  items: Iterable<unknown> | AsyncIterable<unknown>;
  defaults: MapSettings;
  signal: AbortSignal | undefined;
  stages: readonly { name: string; stage: Stage }[];
}

/**
 * Stages that overlap on a pool's streams, in bounded memory, with results in order. Made by `pool.pipeline`.
 *
 * The buffers that a stage returns, alone or in arrays and plain objects, belong to the pipeline. It closes them after
 * their last use by a later stage, or when it ends early. What it yields belongs to the consumer.
 *
 * Each method returns a new pipeline. Nothing runs until a loop asks for a result, and each loop reads the items anew.
 */
export class Pipeline<T> implements AsyncIterable<T, undefined> {
  readonly #definition: Definition;

  /** @internal */
  constructor(key: Internal, definition: Definition) {
    assertInternal(key, 'Pipeline', 'pool.pipeline');
    this.#definition = definition;
  }

  /**
   * Adds a stage that runs `work(item, stream, { index, signal })` as a pool job. Its result goes to the next stage as
   * soon as `work` returns it, and that stage's commands wait on the device for those that wrote its buffers.
   *
   * @throws A `TypeError` or `RangeError` for a bad argument. A job's failure is thrown by the loop, in its turn.
   */
  map<Result>(work: MapWork<T, Result>, options?: StageOptions): Pipeline<Awaited<Result>> {
    const settings = settingsOf(checkOptions('map', options, STAGE_OPTIONS), this.#definition.defaults);
    return this.#with('map', mapStage(checkFunction('work', work), settings));
  }

  /**
   * Adds a stage that passes on the items that a type guard accepts. It runs on the host, and may be called before the
   * item's device work has ended.
   *
   * @throws A `TypeError` unless `keep` is a function. What `keep` throws is thrown by the loop.
   */
  filter<Kept extends T>(keep: (item: T, index: number) => item is Kept): Pipeline<Kept>;
  /**
   * Adds a stage that passes on the items for which `keep` gives a true value, or the promise of one. It runs on the
   * host, and may be called before the item's device work has ended.
   *
   * @throws A `TypeError` unless `keep` is a function. What `keep` throws is thrown by the loop.
   */
  filter(keep: (item: T, index: number) => unknown): Pipeline<T>;
  filter(keep: (item: T, index: number) => unknown): Pipeline<T> {
    return this.#with('filter', filterStage(checkFunction('keep', keep)));
  }

  /**
   * Adds a stage that gives arrays of exactly `size` consecutive items, one starting every `step` items.
   *
   * @throws A `RangeError` unless both are integers of at least 1.
   */
  window(size: number, step = 1): Pipeline<T[]> {
    return this.#with(
      'window',
      groupStage(checkInteger('size', size, 1), checkInteger('step', step, 1), false),
    );
  }

  /**
   * Adds a stage that gives arrays of `size` items. The last may be shorter.
   *
   * @throws A `RangeError` unless `size` is an integer of at least 1.
   */
  batch(size: number): Pipeline<T[]> {
    return this.#with('batch', groupStage(checkInteger('size', size, 1), size, true));
  }

  /**
   * Runs the pipeline to its end, and calls `consume` with each result. If that returns a promise, the next call waits
   * for it.
   *
   * @param options Its `signal` ends the pipeline. No call of `consume` starts after the abort.
   * @throws Rejects with the first error of the source, a stage or `consume`.
   */
  async forEach(consume: (result: T) => unknown, options?: AbortOptions): Promise<void> {
    checkFunction('consume', consume);
    const loop = this.#open(signalOf('forEach', options));
    const receive = async (result: T) => {
      await consume(result);
      return true;
    };
    while (await loop.give(receive, false));
  }

  /**
   * Yields each result once its device work has ended. Leaving the loop closes the source and the pipeline's buffers,
   * and aborts its jobs, without waiting for the device.
   *
   * @throws `CLOSED` if the pool is closed.
   */
  [Symbol.asyncIterator](): AsyncIterableIterator<T, undefined> {
    return this.#open(undefined);
  }

  #open(signal: AbortSignal | undefined): Loop<T> {
    const { items, stages, defaults } = this.#definition;
    if (defaults.pool.closed) throw closedError('pool', 'pipeline');
    return new Loop(
      openSource(items),
      stages.map(({ stage }) => stage),
      [this.#definition.signal, signal].filter((each) => each !== undefined),
    );
  }

  #with<Result>(name: string, stage: Stage): Pipeline<Result> {
    return new Pipeline(INTERNAL, {
      ...this.#definition,
      stages: [...this.#definition.stages, { name, stage }],
    });
  }

  /** @internal */
  get description(): string {
    return ['items', ...this.#definition.stages.map(({ name }) => name)].join(', ');
  }
}

printAs(Pipeline, ({ description }) => description);

/** @internal A pipeline with no stages yet. */
export function createPipeline<T>(
  pool: StreamPool,
  items: Iterable<T> | AsyncIterable<T>,
  options: PipelineOptions | undefined,
): Pipeline<T> {
  if (!(Symbol.asyncIterator in Object(items) || Symbol.iterator in Object(items))) {
    throw wrongType('items', 'an iterable or an async iterable', items);
  }
  const given = checkOptions('pipeline', options, [...STAGE_OPTIONS, 'signal']);
  const defaults = settingsOf(given, { pool, prefetch: pool.size, priority: 0 });
  return new Pipeline(INTERNAL, { items, defaults, signal: checkSignal(given.signal), stages: [] });
}

function settingsOf(options: StageOptions, defaults: MapSettings): MapSettings {
  const { prefetch = defaults.prefetch, priority = defaults.priority } = options;
  return {
    pool: defaults.pool,
    prefetch: checkInteger('prefetch', prefetch, 1, MAX_PREFETCH),
    priority: checkPriority(priority),
  };
}
