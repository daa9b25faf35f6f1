import { availableParallelism } from 'node:os';
import type { Crew, Selection } from '#native';
import { isObject, pace } from '#support';
import { keyOf } from '../order/random.js';
import { Column } from '../storage/column.js';
import type { AnyFields } from '../storage/fields.js';
import { derivedFingerprint, fingerprint } from './fingerprint.js';
import type { MappedDataset } from './mapped-dataset.js';
import type { Producer, ProducerSettings, Production } from './sample-source.js';
import type { Draft } from './samples/draft.js';
import { type MapTask, mapperOf, type Outcome } from './samples/map-task.js';
import { MapWorkers } from './samples/map-workers.js';

/** Taking in a worker's reply holds the event loop, for a few microseconds a sample. */
const MAX_TASK_SAMPLES = 128;

/** Makes the samples of `dataset.map`: native threads gather a batch's rows, and the user's function changes each. */
export class MapProducer implements Producer {
  readonly length: number;
  readonly fields: AnyFields;
  readonly fingerprint: string;
  readonly #mapped: MappedDataset<AnyFields>;
  readonly #crew: Crew;
  readonly #threads: number;
  readonly #keepsForm: boolean;
  readonly #workers: MapWorkers;

  constructor(mapped: MappedDataset<AnyFields>, { concurrency, collate }: ProducerSettings, crew: Crew) {
    const { length, fields, dataset } = mapped;
    this.length = length;
    this.fields = fields;
    this.fingerprint = derivedFingerprint('map', dataset.fingerprint, fingerprint(length, fields));
    this.#mapped = mapped;
    this.#crew = crew;
    this.#threads = Math.min(concurrency, availableParallelism());
    this.#keepsForm = collate !== undefined;
    this.#workers = new MapWorkers(this.#threads);
  }

  start({ epoch, seed, signal, calls }: Production): (draft: Draft, samples: Selection) => Promise<void> {
    const { transform, dataset } = this.#mapped;
    const key = keyOf(seed, epoch, 'map');
    const taskOf = async (
      draft: Draft,
      samples: Selection,
      start: number,
      count: number,
    ): Promise<MapTask> => {
      const part = { ...samples, first: samples.first + start * samples.step, count };
      const reads = Object.entries(dataset.columns).map(async ([name, column]) => [
        name,
        column instanceof Column
          ? await column.read(this.#crew, part)
          : { field: column.field, ...(await column.read(this.#crew, part)) },
      ]);
      const indices = Float64Array.from({ length: count }, (_, i) => draft.indices[start + i] as number);
      return { epoch, key, indices, rows: Object.fromEntries(await Promise.all(reads)) };
    };
    if (typeof transform === 'function') {
      return async (draft, samples) =>
        calls.fill(draft, mapperOf(transform, await taskOf(draft, samples, 0, samples.count)));
    }
    const run = this.#workers.start(signal);
    const fields = this.#keepsForm ? undefined : this.fields;
    return async (draft, samples) => {
      const size = Math.min(Math.ceil(samples.count / this.#threads), MAX_TASK_SAMPLES);
      const runFrom = async (start: number) => {
        const task = await taskOf(draft, samples, start, Math.min(size, samples.count - start));
        await takeOutcomes(draft, start, await run({ ...task, module: transform, fields }));
      };
      const runs = [];
      for (let start = 0; start < samples.count; start += size) runs.push(runFrom(start));
      await Promise.all(runs);
    };
  }

  async close(): Promise<void> {
    await this.#workers.close();
  }
}

async function takeOutcomes(draft: Draft, start: number, outcomes: readonly Outcome[]): Promise<void> {
  for (const [i, outcome] of outcomes.entries()) {
    if ('sample' in outcome) {
      draft.put(start + i, outcome.sample);
    } else {
      const { error, code, isMisfit } = outcome;
      if (code !== undefined && isObject(error)) Reflect.set(error, 'code', code);
      draft.fail(start + i, error, isMisfit);
    }
    const turn = pace();
    if (turn) await turn;
  }
}
