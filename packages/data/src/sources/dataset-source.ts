import { type Batching, indicesOf, Order } from '../order/order.js';
import type { Position } from '../order/position.js';
import type { Column } from '../storage/column.js';
import { type Fields, mapValues } from '../storage/fields.js';
import type { Dataset } from './dataset.js';
import type { BatchInfo, Reader, Source } from './source.js';

/** Batches a data set. JavaScript only plans; rows are found and copied by native threads or by a kernel. */
export class DatasetSource implements Source {
  readonly fields: Fields;
  readonly batches: number;
  readonly fingerprint: string;
  readonly #columns: Readonly<Record<string, Column>>;
  readonly #batchSize: number;
  readonly #order: Order;

  constructor(dataset: Dataset, batching: Batching) {
    this.#order = new Order(dataset.length, batching);
    this.fields = dataset.fields;
    this.batches = this.#order.batches;
    this.fingerprint = dataset.fingerprint;
    this.#columns = dataset.columns;
    this.#batchSize = batching.batchSize;
  }

  read(from: Position, _signal: AbortSignal, batchesPerParcel: number): Reader {
    const key = this.#order.key(from.epoch);
    const capacity = Math.min(batchesPerParcel * this.#batchSize, this.#order.rows);
    let next = from.batch;
    return () => {
      const first = next;
      const count = Math.min(batchesPerParcel, this.batches - first);
      if (count === 0) return undefined;
      next += count;
      const { selection, rows } = this.#order.span(key, first, count);
      return {
        batches: Array.from({ length: count }, (_, i): BatchInfo => {
          const { selection, rows } = this.#order.span(key, first + i);
          return {
            index: first + i,
            size: rows,
            validSize: selection.count,
            indices: () => indicesOf(selection),
          };
        }),
        fields: mapValues(this.#columns, (column) => {
          const { dtype, shape } = column.layout;
          return { dtype, shape: [rows, ...shape], column, selection, capacity };
        }),
      };
    };
  }
}
