import { addon, type Selection } from '#native';
import { checkInteger, wrongType } from '#support';
import { range, through } from '../storage/column.js';
import { deal, isIterable } from './deal.js';
import { checkIndices, checkWeights, listOf, MAX_LIST_LENGTH, type Weights } from './indices.js';
import { knownSamplers } from './known-samplers.js';
import { type Batching, Order } from './order.js';
import { checkReached, type Position } from './position.js';
import { keyOf } from './random.js';

/** The options that decide which samples fall into which batch. */
export interface Sampling extends Batching {
  readonly shuffle: boolean;
  /** It is read at the start of each epoch, since restoring a state can change it. */
  readonly seed: number;
  readonly weights: unknown;
  readonly batchSampler: ((epoch: number) => unknown) | undefined;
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

/** Chooses the samples of each batch of a source that has a length. */
export class Planner {
  /** Batches in an epoch. Undefined with a `batchSampler`. */
  readonly batches: number | undefined;
  readonly weights: Weights | undefined;
  readonly #length: number;
  readonly #sampling: Sampling;

  constructor(length: number, sampling: Sampling) {
    const sampled = sampling.batchSampler && knownSamplers.get(sampling.batchSampler)?.length;
    if (sampled !== undefined && sampled !== length)
      throw new RangeError(
        `The batchSampler is for a data set of ${sampled} samples, but the source has ${length}`,
      );
    this.batches = sampling.batchSampler ? undefined : new Order(length, sampling).batches;
    this.weights = sampling.weights === undefined ? undefined : checkWeights(sampling.weights, length);
    this.#length = length;
    this.#sampling = sampling;
  }

  /** A plan has up to `batchesPerPlan` batches, but only one from a `batchSampler`. */
  plan(from: Position, signal: AbortSignal, batchesPerPlan = 1): Plans {
    return this.#sampling.batchSampler ? this.#sampled(from, signal) : this.#ordered(from, batchesPerPlan);
  }

  *#ordered(from: Position, batchesPerPlan: number): Generator<Plan, undefined> {
    const { shuffle, seed, batchSize } = this.#sampling;
    const { weights } = this;
    const length = this.#length;
    const order = new Order(length, this.#sampling, from.offset);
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
    const batches = batchSampler?.(from.epoch);
    if (!isIterable(batches))
      throw wrongType('the result of batchSampler', 'an iterable of index arrays', batches);
    let index = 0;
    for await (const indices of deal(batches, shard, signal, (batch) => this.#check(batch), from.offset)) {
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

  #check(batch: unknown): Float64Array {
    const { length } = Object(batch);
    if (length > MAX_LIST_LENGTH)
      checkInteger('the size of a batch from batchSampler', length, 0, MAX_LIST_LENGTH);
    return checkIndices('each batch from batchSampler', 'an index from batchSampler', batch, this.#length);
  }
}
