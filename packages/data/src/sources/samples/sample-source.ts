import { addon, type Selection } from '#native';
import { abortable } from '#support';
import { Planner, type Samples, type Sampling } from '../../order/planner.js';
import type { Position } from '../../order/position.js';
import type { AnyFields } from '../../storage/fields.js';
import type { Reader, Source, SourceStats } from '../source.js';
import { Assembler, type SampleSettings } from './assembler.js';
import { CallQueue } from './call-queue.js';
import type { Draft } from './draft.js';

/** What a producer has for one epoch. */
export interface Production<S> {
  samples: S;
  epoch: number;
  seed: number;
  signal: AbortSignal;
  calls: CallQueue;
}

/** Makes samples by index, with the user's code. */
export interface Producer<S extends Samples<S>> {
  readonly samples: S;
  readonly fields: AnyFields;
  fingerprintOf(samples: S): string;
  /** Returns a function that fills a draft with the selected samples. If that rejects, the loop ends. */
  start(production: Production<S>): (draft: Draft, samples: Selection) => Promise<void>;
  endEpoch?(signal: AbortSignal): Promise<void>;
  close?(): Promise<void>;
}

export type ProducerSettings = Sampling & SampleSettings & { readonly concurrency: number };

/** Batches the samples of a producer. */
export class SampleSource<S extends Samples<S>> implements Source {
  readonly fields: AnyFields;
  readonly outline: Planner<S>;
  readonly #producer: Producer<S>;
  readonly #settings: ProducerSettings;
  readonly #stats: SourceStats;
  readonly #assembler: Assembler;

  constructor(producer: Producer<S>, settings: ProducerSettings, stats: SourceStats) {
    Assembler.checkSize(
      Math.min(settings.batchSize, Math.ceil(producer.samples.length / settings.shard.world)),
    );
    this.#producer = producer;
    this.#settings = settings;
    this.#stats = stats;
    this.outline = new Planner(producer.samples, (samples) => producer.fingerprintOf(samples), settings);
    this.#assembler = new Assembler(producer.fields, settings, stats);
    this.fields = producer.fields;
  }

  read(from: Position, signal: AbortSignal): Reader {
    const { concurrency, onError, seed } = this.#settings;
    const plans = this.outline.plan(from, signal);
    const calls = new CallQueue(concurrency, onError === 'throw', signal, this.#stats);
    const fill = this.#producer.start({
      samples: this.outline.samplesIn(from),
      epoch: from.epoch,
      seed,
      signal,
      calls,
    });
    return this.#assembler.reader(async () => {
      const batch = (await plans.next()).value?.batches[0];
      if (!batch) return undefined;
      const { index, samples, rows } = batch;
      const draft = this.#assembler.draft(index, addon().selectedIndices(samples), rows - samples.count);
      await abortable(fill(draft, samples), signal);
      return draft;
    }, signal);
  }

  async endEpoch(from: Position, signal: AbortSignal): Promise<void> {
    this.#assembler.endEpoch(from);
    await this.#producer.endEpoch?.(signal);
  }

  async close(): Promise<void> {
    await this.#producer.close?.();
  }
}
