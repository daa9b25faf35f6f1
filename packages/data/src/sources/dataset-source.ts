import { addon, type IoThreads, type Selection } from '#native';
import { show } from '#support';
import { type Plan, Planner, type Sampling } from '../order/planner.js';
import type { EpochId, Position } from '../order/position.js';
import { Column, range } from '../storage/column.js';
import { type AnyFields, isList, sum } from '../storage/fields.js';
import { type JoinedRows, type ListColumn, rowOf } from '../storage/list-column.js';
import type { Dataset } from './dataset.js';
import { checkPadValues, longestOf, padLists } from './padding.js';
import type { BatchGroup, BatchInfo, Reader, Source } from './source.js';

/** How many rows are measured to learn what a batch will take: four batches' worth, within these bounds. */
const PROBED_ROWS = { fewest: 1024, most: 16384 };

/** Batches a data set. JavaScript only plans; rows are found and copied by native threads or by a kernel. */
export class DatasetSource implements Source {
  readonly fields: AnyFields;
  readonly outline: Planner<Dataset<AnyFields>>;
  widths: ReadonlyMap<string, number> | undefined;
  readonly #dataset: Dataset<AnyFields>;
  readonly #padValues: Record<string, Uint8Array>;
  readonly #batchSize: number;
  readonly #ioThreads: IoThreads;

  constructor(
    dataset: Dataset<AnyFields>,
    settings: Sampling & { readonly padValue: unknown },
    ioThreads: IoThreads,
  ) {
    this.fields = dataset.fields;
    this.outline = new Planner(dataset, ({ fingerprint }) => fingerprint, settings);
    this.#dataset = dataset;
    this.#padValues = checkPadValues(settings.padValue, dataset.fields);
    this.#batchSize = settings.batchSize;
    this.#ioThreads = ioThreads;
  }

  datasetIn(id: EpochId): Dataset<AnyFields> {
    return this.outline.samplesIn(id);
  }

  async prepare(): Promise<void> {
    if (this.widths) return;
    const count = Math.min(Math.max(4 * this.#batchSize, PROBED_ROWS.fewest), PROBED_ROWS.most);
    // Evenly spaced rows could keep step with a pattern in the data.
    const { length } = this.#dataset;
    const probed = { ...range(length, 0, Math.min(count, length)), key: 0n };
    const widths = new Map<string, number>();
    for (const [name, column] of listColumnsOf(this.#dataset)) {
      // A row that cannot be read fails the batch that has it.
      const lengths = await column.lengths(this.#ioThreads, probed).catch(() => undefined);
      if (lengths)
        widths.set(name, isList(column.field) ? longestOf(lengths) : sum(lengths) / (lengths.length || 1));
    }
    this.widths = widths;
  }

  read(from: Position, signal: AbortSignal, batchesPerGroup: number): Reader {
    const plans = this.outline.plan(from, signal, batchesPerGroup);
    const dataset = this.datasetIn(from);
    return async () => {
      const { value: plan } = await plans.next();
      if (dataset !== this.#dataset) this.#dataset.storage.checkOpen();
      return plan && this.#groupOf(dataset, plan);
    };
  }

  endEpoch(_from: Position, signal: AbortSignal): Promise<void> {
    return this.#dataset.verify(signal);
  }

  async #groupOf(dataset: Dataset<AnyFields>, plan: Plan): Promise<BatchGroup> {
    const { samples, rows, capacity } = plan;
    const batches: BatchInfo[] = plan.batches.map(({ index, samples, rows }) => ({
      index,
      size: rows,
      validSize: samples.count,
      unreadable: dataset.meanings.unreadable,
      indices: () => addon().selectedIndices(samples),
    }));
    const reads = listColumnsOf(dataset).map(([name, column]) =>
      isList(column.field)
        ? padLists(column, this.#ioThreads, plan, this.#padValues[name] as Uint8Array)
        : column.read(this.#ioThreads, samples),
    );
    const results = reads.length > 0 ? await Promise.all(reads) : [];
    const fields: BatchGroup['fields'] = Object.create(null);
    const lengths: Required<BatchGroup>['lengths'] = Object.create(null);
    for (const [name, column] of Object.entries(dataset.columns) as [string, Column | ListColumn][]) {
      if (column instanceof Column) {
        const { dtype, shape } = column.layout;
        fields[name] = { dtype, shape: [rows, ...shape], column, samples, capacity };
        continue;
      }
      const result = results.shift() as (typeof results)[number];
      if ('offsets' in result) {
        addExtra(batches, name, column, result, samples);
        continue;
      }
      fields[name] = result.rows;
      lengths[name] = { dtype: 'i32', shape: [rows], data: result.lengths };
      for (const [i, batch] of batches.entries()) {
        batch.lists ??= new Map();
        batch.lists.set(name, result.batches[i] as (typeof result.batches)[number]);
      }
    }
    return { batches, fields, ...(batches[0]?.lists && { lengths }) };
  }
}

function listColumnsOf({ columns }: Dataset<AnyFields>): [string, ListColumn][] {
  return Object.entries(columns).filter(
    (entry): entry is [string, ListColumn] => !(entry[1] instanceof Column),
  );
}

/** Gives each batch its strings or bytes, which are made when they are first asked for. */
function addExtra(
  batches: BatchInfo[],
  name: string,
  { field }: ListColumn,
  joined: JoinedRows,
  samples: Selection,
): void {
  let end = 0;
  for (const batch of batches) {
    const first = end;
    end += batch.validSize;
    const nameOf = (row: number) => `${show(name)} of sample ${addon().selectedIndices(samples)[row]}`;
    batch.extra ??= {};
    defineLazily(batch.extra, name, () =>
      Array.from({ length: batch.validSize }, (_, i) =>
        rowOf(field, joined, first + i, () => nameOf(first + i)),
      ),
    );
  }
}

function defineLazily(record: object, name: string, make: () => unknown): void {
  const set = (value: unknown) => {
    Object.defineProperty(record, name, { value, writable: true });
    return value;
  };
  Object.defineProperty(record, name, { enumerable: true, configurable: true, get: () => set(make()), set });
}
