import { addon, type Crew, type RowTable, type Segment, type Selection } from '#native';
import { GpuError, messageOf } from '#support';
import { byteLengthOf, type Field } from './fields.js';
import type { Storage } from './storage.js';

/** Where each sample of one field lies. */
export interface Layout extends Field {
  /** Bytes from the start of one row of a segment to the next. Less than a row, if windows overlap. */
  stride: number;
  segments: Segment[];
}

/** The rows of one field, ready to be gathered. */
export class Column {
  readonly layout: Layout;
  readonly length: number;
  readonly rowBytes: number;
  readonly #storage: Storage;
  readonly #table: RowTable;

  constructor(layout: Layout, storage: Storage) {
    this.layout = layout;
    this.length = layout.segments.reduce((length, { rows }) => length + rows, 0);
    this.rowBytes = byteLengthOf(layout);
    this.#storage = storage;
    this.#table = storage.createTable(this.rowBytes, layout.stride, layout.segments);
  }

  /** Copies rows to `target` on the crew's threads, and zeroes the rest of it. */
  async gather(
    crew: Crew,
    selection: Selection,
    target: ArrayBufferView,
    bypassCache = false,
  ): Promise<void> {
    this.#storage.checkOpen();
    try {
      await addon().gatherRows(crew, this.#table, selection, target, bypassCache);
    } catch (cause) {
      throw new GpuError('BAD_DATA', messageOf(cause), { operation: 'gather', cause });
    }
  }

  /** Selects rows in the order in which they are stored. */
  range(first: number, count: number, step = 1): Selection {
    return { length: this.length, key: undefined, first, step, count };
  }
}
