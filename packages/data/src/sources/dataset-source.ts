import { addon } from '#native';
import { Planner, type Sampling } from '../order/planner.js';
import type { Position } from '../order/position.js';
import type { Column } from '../storage/column.js';
import { type Fields, mapValues } from '../storage/fields.js';
import type { Dataset } from './dataset.js';
import type { Reader, Source } from './source.js';

/** Batches a data set. JavaScript only plans; rows are found and copied by native threads or by a kernel. */
export class DatasetSource implements Source {
  readonly fields: Fields;
  readonly length: number;
  readonly batches: number | undefined;
  readonly fingerprint: string;
  readonly weights: string | undefined;
  readonly #columns: Readonly<Record<string, Column>>;
  readonly #planner: Planner;

  constructor(dataset: Dataset, sampling: Sampling) {
    this.#planner = new Planner(dataset.length, sampling);
    this.#columns = dataset.columns;
    this.fields = dataset.fields;
    this.length = dataset.length;
    this.batches = this.#planner.batches;
    this.fingerprint = dataset.fingerprint;
    this.weights = this.#planner.weights?.digest;
  }

  read(from: Position, signal: AbortSignal, batchesPerParcel: number): Reader {
    const plans = this.#planner.plan(from, signal, batchesPerParcel);
    return async () => {
      const { value: plan } = await plans.next();
      if (!plan) return undefined;
      const { samples, rows, capacity } = plan;
      return {
        batches: plan.batches.map(({ index, samples, rows }) => ({
          index,
          size: rows,
          validSize: samples.count,
          indices: () => addon().selectedIndices(samples),
        })),
        fields: mapValues(this.#columns, (column) => {
          const { dtype, shape } = column.layout;
          return { dtype, shape: [rows, ...shape], column, samples, capacity };
        }),
      };
    };
  }
}
