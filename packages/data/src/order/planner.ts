import { addon, type Selection } from '#native';
import { checkInteger, isIterable, keyOf, openSource, wrongType } from '#support';
import { range, through } from '../storage/column.js';
import { deal } from './deal.js';
import { checkIndices, checkWeights, listOf, MAX_LIST_LENGTH, type Weights } from './indices.js';
import { type KnownSampler, knownSamplers } from './known-samplers.js';
import { type Batching, Order } from './order.js';
import { checkReached, type EpochId, type Position } from './position.js';

/** The options that decide which samples fall into which batch. */
export interface Sampling extends Batching {
  readonly shuffle: boolean;
  /** It is read at the start of each epoch, since restoring a state can change it. */
  readonly seed: number;
  readonly weights: unknown;
  readonly batchSampler: ((epoch: number, context: { seed: number }) => unknown) | undefined;
}

/** The selected samples, and then padding up to `rows`. */
export interface Span {
  samples: Selection;
  rows: number;
}

/** Consecutive batches of one rank. The span is that of them all. */
export interface Plan extends Span {
  batches: (Span & { index: number })[];
  /** The most rows that a plan of this epoch has, as far as that is known. */
  capacity: number;
}

/** Gives an epoch's plans in order, however the calls overlap. */
export type Plans = Iterator<Plan, undefined> | AsyncIterator<Plan, undefined>;

/** Samples that have indices. Which ones they are may depend on the epoch. */
export interface Samples<Self> {
  readonly length: number;
  at?(id: EpochId): Self;
}

/** What a loader and its saved state need to know of an epoch. Sizes are undefined where only its end tells them. */
export interface Outline {
  /** A digest of the option `weights`. */
  readonly weightsDigest: string | undefined;
  /** Identifies the source. */
  fingerprint(id: EpochId): string;
  length(id: EpochId): number | undefined;
  batches(id: EpochId): number | undefined;
}

/** Chooses the samples of each batch of a source that has a length. */
export class Planner<S extends Samples<S>> implements Outline {
  readonly #samples: S;
  readonly #identify: (samples: S) => string;
  readonly #sampling: Sampling;
  readonly #weights: Weights | undefined;
  /** The `batchSampler`, if that can follow these samples from epoch to epoch. */
  readonly #follower: KnownSampler | undefined;

  constructor(samples: S, identify: (samples: S) => string, sampling: Sampling) {
    const { length } = samples;
    const known = sampling.batchSampler && knownSamplers.get(sampling.batchSampler);
    if (known && known.dataset.length !== length)
      throw new RangeError(
        `The batchSampler is for a data set of ${known.dataset.length} samples, but the source has ${length}`,
      );
    this.#samples = samples;
    this.#identify = identify;
    this.#sampling = sampling;
    this.#weights = sampling.weights === undefined ? undefined : checkWeights(sampling.weights, length);
    this.#follower = known?.dataset === samples ? known : undefined;
  }

  get weightsDigest(): string | undefined {
    return this.#weights?.digest;
  }

  /** The user's own weights and indices refer to the samples that `get` gives, so with those nothing varies. */
  samplesIn({ epoch, legacy }: EpochId): S {
    const isFixed = this.#weights !== undefined || (this.#sampling.batchSampler && !this.#follower);
    return this.#samples.at?.({ epoch: isFixed ? 0 : epoch, legacy }) ?? this.#samples;
  }

  fingerprint(id: EpochId): string {
    return this.#identify(id.legacy ? this.samplesIn(id) : this.#samples);
  }

  length(id: EpochId): number {
    return this.samplesIn(id).length;
  }

  batches(id: EpochId): number | undefined {
    if (this.#sampling.batchSampler) return undefined;
    return new Order(this.length(id), this.#sampling, { offset: 0, legacy: id.legacy }).batches;
  }

  /** A plan has up to `batchesPerPlan` batches, but only one from a `batchSampler`. */
  plan(from: Position, signal: AbortSignal, batchesPerPlan = 1): Plans {
    return this.#sampling.batchSampler ? this.#sampled(from, signal) : this.#ordered(from, batchesPerPlan);
  }

  *#ordered(from: Position, batchesPerPlan: number): Generator<Plan, undefined> {
    const { shuffle, seed, batchSize } = this.#sampling;
    const weights = this.#weights;
    const length = this.length(from);
    const order = new Order(length, this.#sampling, from);
    const key = shuffle && !weights ? keyOf(seed, from.epoch) : undefined;
    const maps = weights ? [addon().drawMap(weights.totals, keyOf(seed, from.epoch, 'weights'))] : [];
    const capacity = Math.min(batchesPerPlan * batchSize, order.rows);
    const spanOf = (index: number, batches: number) => {
      const { first, step, count, rows } = order.positions(index, batches);
      return { index, samples: { length, key, first, step, count, maps }, rows };
    };
    for (let index = from.batch; index < order.batches; index += batchesPerPlan) {
      const count = Math.min(batchesPerPlan, order.batches - index);
      const { samples, rows } = spanOf(index, count);
      const batches = [];
      for (let i = 0; i < count; i++) batches.push(spanOf(index + i, 1));
      yield { samples, rows, capacity, batches };
    }
  }

  async *#sampled(from: Position, signal: AbortSignal): AsyncGenerator<Plan, undefined> {
    const { batchSampler, shard } = this.#sampling;
    const seed = from.legacy ? 0 : this.#sampling.seed;
    const length = this.length(from);
    const batches = this.#follower
      ? this.#follower.batches(from, seed)
      : batchSampler?.(from.epoch, { seed });
    if (!isIterable(batches))
      throw wrongType('the result of batchSampler', 'an iterable of index arrays', batches);
    let index = 0;
    for await (const indices of deal(
      openSource(batches),
      shard,
      signal,
      (batch) => checkBatch(batch, length),
      from.offset,
    )) {
      const rows = indices?.length ?? 0;
      // An empty batch is only for keeping step with other ranks.
      if (index >= from.batch && (rows > 0 || shard.world > 1)) {
        const samples = through(range(rows), indices ? [listOf(indices)] : []);
        yield { samples, rows, capacity: rows, batches: [{ index, samples, rows }] };
      }
      index++;
    }
    checkReached(from, index, 'the batchSampler');
  }
}

function checkBatch(batch: unknown, samples: number): Float64Array {
  const { length } = Object(batch);
  if (length > MAX_LIST_LENGTH)
    checkInteger('the size of a batch from batchSampler', length, 0, MAX_LIST_LENGTH);
  return checkIndices('each batch from batchSampler', 'an index from batchSampler', batch, samples);
}
