import { availableParallelism } from 'node:os';
import type { IoThreads, Selection } from '#native';
import { errorOf } from '#pictures';
import { isObject, keyOf, pace } from '#support';
import { WorkerPool } from '#worker-pool';
import { Column } from '../../storage/column.js';
import { type AnyFields, mapValuesAsync } from '../../storage/fields.js';
import { ListColumn } from '../../storage/list-column.js';
import type { Dataset } from '../dataset.js';
import { derivedFingerprint, fingerprint } from '../fingerprint.js';
import type { MappedDataset } from '../mapped-dataset.js';
import type { Draft } from './draft.js';
import { type MapTask, mapperOf, type Outcome, type WorkerTask } from './map-task.js';
import type { Producer, ProducerSettings, Production } from './sample-source.js';

/** Taking in a worker's reply holds the event loop, for a few microseconds a sample. */
const MAX_TASK_SAMPLES = 128;
/** A thread that is ended has to load the module again, so a task may go on for a while after its loop has ended. */
const THREAD_TIMES = { idleMs: 60_000, graceMs: 1000 };

/** Makes the samples of `dataset.map`: native threads gather a batch's rows, and the user's function changes each. */
export class MapProducer implements Producer<Dataset<AnyFields>> {
  readonly samples: Dataset<AnyFields>;
  readonly fields: AnyFields;
  readonly #mapped: MappedDataset<AnyFields>;
  readonly #ioThreads: IoThreads;
  readonly #threads: number;
  readonly #keepsForm: boolean;
  readonly #workers: WorkerPool<WorkerTask, Outcome[]>;

  constructor(
    mapped: MappedDataset<AnyFields>,
    { concurrency, collate }: ProducerSettings,
    ioThreads: IoThreads,
  ) {
    this.samples = mapped.dataset;
    this.fields = mapped.fields;
    this.#mapped = mapped;
    this.#ioThreads = ioThreads;
    this.#threads = Math.min(concurrency, availableParallelism());
    this.#keepsForm = collate !== undefined;
    this.#workers = new WorkerPool(new URL('./map-worker-thread.js', import.meta.url), {
      threads: this.#threads,
      ...THREAD_TIMES,
    });
  }

  fingerprintOf(dataset: Dataset<AnyFields>): string {
    return derivedFingerprint('map', dataset.fingerprint, fingerprint(dataset.length, this.fields));
  }

  start({
    samples: dataset,
    epoch,
    seed,
    signal,
    calls,
  }: Production<Dataset<AnyFields>>): (draft: Draft, samples: Selection) => Promise<void> {
    const { transform } = this.#mapped;
    const key = keyOf(seed, epoch, 'map');
    const taskOf = async (
      draft: Draft,
      samples: Selection,
      start: number,
      count: number,
    ): Promise<{ task: MapTask; errors: (Error | undefined)[] }> => {
      this.samples.storage.checkOpen();
      const part = { ...samples, first: samples.first + start * samples.step, count };
      let errors: (Error | undefined)[] = [];
      const rows = await mapValuesAsync(dataset.columns, async (column) => {
        if (column instanceof Column) return column.read(this.#ioThreads, part);
        if (column instanceof ListColumn)
          return { field: column.field, ...(await column.read(this.#ioThreads, part)) };
        const { values, items } = await column.decode(this.#ioThreads, part, keyOf(seed, epoch, 'pictures'));
        errors = items.map(errorOf);
        return values;
      });
      const indices = Float64Array.from({ length: count }, (_, i) => draft.indices[start + i] as number);
      return { task: { epoch, key, indices, rows, unreadable: dataset.meanings.unreadable }, errors };
    };

    if (typeof transform === 'function') {
      return async (draft, samples) => {
        const { task, errors } = await taskOf(draft, samples, 0, samples.count);
        const map = mapperOf(transform, task);
        return calls.fill(draft, (row) => (errors[row] ? Promise.reject(errors[row]) : map(row)));
      };
    }
    const fields = this.#keepsForm ? undefined : this.fields;
    return async (draft, samples) => {
      const size = Math.min(Math.ceil(samples.count / this.#threads), MAX_TASK_SAMPLES);
      const runFrom = async (start: number) => {
        const { task, errors } = await taskOf(draft, samples, start, Math.min(size, samples.count - start));
        const transferList = Object.values(task.rows).map(
          (rows) => ('field' in rows ? rows.values : rows).buffer as ArrayBuffer,
        );
        const options = { signal, transferList, imports: [transform] };
        const outcomes = await this.#workers.run({ ...task, module: transform, fields }, options);
        for (const [i, error] of errors.entries())
          if (error) outcomes[i] = { error, code: undefined, isMisfit: false };
        await takeOutcomes(draft, start, outcomes);
      };
      const runs = [];
      for (let start = 0; start < samples.count; start += size) runs.push(runFrom(start));
      await Promise.all(runs);
    };
  }

  endEpoch(signal: AbortSignal): Promise<void> {
    return this.samples.verify(signal);
  }

  async close(): Promise<void> {
    await this.#workers[Symbol.asyncDispose]();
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
