import { addon, type Selection } from '#native';
import { abortable } from '#support';
import { Planner, type Sampling } from '../order/planner.js';
import type { Position } from '../order/position.js';
import type { AnyFields } from '../storage/fields.js';
import { Assembler, type SampleSettings } from './samples/assembler.js';
import { CallQueue } from './samples/call-queue.js';
import type { Draft } from './samples/draft.js';
import type { Reader, Source, Tally } from './source.js';

/** What a producer has for one epoch. */
export interface Production {
  epoch: number;
  seed: number;
  signal: AbortSignal;
  calls: CallQueue;
}

/** Makes samples by index, with the user's code. */
export interface Producer {
  readonly length: number;
  readonly fields: AnyFields;
  readonly fingerprint: string;
  /** Returns a function that fills a draft with the selected samples. If that rejects, the loop ends. */
  start(production: Production): (draft: Draft, samples: Selection) => Promise<void>;
  close?(): Promise<void>;
}

export type ProducerSettings = Sampling & SampleSettings & { readonly concurrency: number };

/** Batches the samples of a producer. */
export class SampleSource implements Source {
  readonly fields: AnyFields;
  readonly length: number;
  readonly batches: number | undefined;
  readonly fingerprint: string;
  readonly weights: string | undefined;
  readonly #producer: Producer;
  readonly #settings: ProducerSettings;
  readonly #tally: Tally;
  readonly #planner: Planner;
  readonly #assembler: Assembler;

  constructor(producer: Producer, settings: ProducerSettings, tally: Tally) {
    Assembler.checkSize(Math.min(settings.batchSize, Math.ceil(producer.length / settings.shard.world)));
    this.#producer = producer;
    this.#settings = settings;
    this.#tally = tally;
    this.#planner = new Planner(producer.length, settings);
    this.#assembler = new Assembler(producer.fields, settings, tally);
    this.fields = producer.fields;
    this.length = producer.length;
    this.batches = this.#planner.batches;
    this.fingerprint = producer.fingerprint;
    this.weights = this.#planner.weights?.digest;
  }

  read(from: Position, signal: AbortSignal): Reader {
    const { concurrency, onError, seed } = this.#settings;
    const plans = this.#planner.plan(from, signal);
    const calls = new CallQueue(concurrency, onError === 'throw', signal, this.#tally);
    const fill = this.#producer.start({ epoch: from.epoch, seed, signal, calls });
    return this.#assembler.reader(async () => {
      const batch = (await plans.next()).value?.batches[0];
      if (!batch) return undefined;
      const { index, samples, rows } = batch;
      const draft = this.#assembler.draft(index, addon().selectedIndices(samples), rows - samples.count);
      await abortable(fill(draft, samples), signal);
      return draft;
    }, signal);
  }

  endEpoch(from: Position): void {
    this.#assembler.endEpoch(from);
  }

  async close(): Promise<void> {
    await this.#producer.close?.();
  }
}
