import PQueue from 'p-queue';
import { abortable, checkInteger, isObject, pace, wrongType } from '#support';
import { deal, isIterable } from '../order/deal.js';
import { indicesOf, Order } from '../order/order.js';
import type { Position } from '../order/position.js';
import type { Fields } from '../storage/fields.js';
import { Assembler, type Drawn, type SampleSettings, type Tally } from './assembler.js';
import { fingerprint } from './fingerprint.js';
import { checkFields } from './samples.js';
import type { Reader, Source } from './source.js';

/** Samples that the user's code produces by index. */
export interface IndexedSource<F extends Fields = Fields, Sample extends object = object> {
  readonly length: number;
  readonly fields: F;
  /**
   * Gives each declared field as a typed array, an array of numbers or a scalar. Anything else that the sample
   * has goes to `batch.extra`. `signal` aborts when the epoch is left.
   */
  get(index: number, context: { epoch: number; signal: AbortSignal }): Sample | PromiseLike<Sample>;
}

interface Settings extends SampleSettings {
  readonly concurrency: number;
  readonly batchSampler: ((epoch: number) => unknown) | undefined;
}

interface Plan {
  index: number;
  indices: number[];
  padding: number;
}

/** Batches a source with `get(index)`. */
export class GetSource implements Source {
  readonly batches: number | undefined;
  readonly fingerprint: string;
  readonly fields: Fields;
  readonly #source: IndexedSource;
  readonly #length: number;
  readonly #settings: Settings;
  readonly #assembler: Assembler;

  constructor(source: IndexedSource, settings: Settings, tally: Tally) {
    const fields = checkFields(source.fields);
    this.#source = source;
    this.#length = checkInteger('source.length', source.length, 0);
    this.#settings = settings;
    this.#assembler = new Assembler(fields, settings, tally);
    this.batches = settings.batchSampler ? undefined : new Order(this.#length, settings).batches;
    this.fingerprint = fingerprint(this.#length, fields);
    this.fields = fields;
  }

  read(from: Position, signal: AbortSignal): Reader {
    const plans = this.#settings.batchSampler ? this.#sampled(from, signal) : this.#ordered(from);
    const queue = new PQueue({ concurrency: this.#settings.concurrency });
    return async () => {
      const { value: plan } = await plans.next();
      if (!plan) return undefined;
      const drawn = await abortable(this.#fetch(plan.indices, from.epoch, queue, signal), signal);
      return this.#assembler.assemble({ ...plan, drawn }, signal);
    };
  }

  *#ordered(from: Position): Generator<Plan, undefined> {
    const order = new Order(this.#length, this.#settings);
    const key = order.key(from.epoch);
    for (let index = from.batch; index < order.batches; index++) {
      const { selection, rows } = order.span(key, index);
      yield { index, indices: indicesOf(selection), padding: rows - selection.count };
    }
  }

  async *#sampled(from: Position, signal: AbortSignal): AsyncGenerator<Plan, undefined> {
    const batches: unknown = this.#settings.batchSampler?.(from.epoch);
    if (!isIterable(batches))
      throw wrongType('the result of batchSampler', 'an iterable of index arrays', batches);
    let index = 0;
    for await (const indices of deal(batches, this.#settings.shard, signal, (batch) =>
      this.#checkIndices(batch),
    )) {
      if (index >= from.batch) yield { index, indices: indices ?? [], padding: 0 };
      index++;
    }
  }

  #checkIndices(batch: unknown): number[] {
    if (!isObject(batch) || typeof batch.length !== 'number') {
      throw wrongType('each batch from batchSampler', 'an array of indices', batch);
    }
    return Array.from(batch as unknown as ArrayLike<unknown>, (index) =>
      checkInteger('an index from batchSampler', index, 0, this.#length - 1),
    );
  }

  /** Workers share the batch's indices, and the queue bounds the workers of all batches together. */
  async #fetch(indices: number[], epoch: number, queue: PQueue, signal: AbortSignal): Promise<Drawn[]> {
    const drawn: Drawn[] = [];
    const waiting = indices.entries();
    let hasFailed = false;
    const work = async () => {
      for (const [row, index] of waiting) {
        await pace();
        if (signal.aborted) return;
        const entry = await this.#get(index, epoch, signal);
        drawn[row] = entry;
        hasFailed ||= 'error' in entry && this.#settings.onError === 'throw';
        if (hasFailed) return;
      }
    };
    const workers = Math.min(this.#settings.concurrency, indices.length);
    await Promise.all(Array.from({ length: workers }, () => queue.add(work)));
    return drawn;
  }

  async #get(index: number, epoch: number, signal: AbortSignal): Promise<Drawn> {
    try {
      const result = this.#source.get(index, { epoch, signal });
      // What comes at once is copied at once, so a synchronous get() may refill one array.
      const isPending = isObject(result) && typeof result.then === 'function';
      return this.#assembler.accept(isPending ? await result : result, index);
    } catch (error) {
      return { index, error };
    }
  }
}
