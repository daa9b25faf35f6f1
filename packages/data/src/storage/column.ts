import { availableParallelism } from 'node:os';
import { addon, type Crew, type IndexMap, type RowTable, type Segment, type Selection } from '#native';
import { type DType, dtypes, GpuError, messageOf, type TypedArray } from '#support';
import { allocateArray, byteLengthOf, elementCount, type Field, sum } from './fields.js';
import type { Storage, StoredArray } from './storage.js';

/** Where the rows of one field lie. A segment's own dtype may differ from the field's, which it is converted to. */
export interface Layout extends Field {
  segments: readonly Segment<DType>[];
}

/** Which stored row each sample of a column is. */
export interface RowView {
  /** The number of samples. */
  length: number;
  /** They take a sample's index to its row's. With none, the two are the same. */
  maps: readonly IndexMap[];
}

/** The rows of one field, ready to be gathered. */
export class Column implements RowView {
  readonly layout: Layout;
  readonly length: number;
  readonly maps: readonly IndexMap[];
  readonly rowBytes: number;
  /** Closing any of these closes the column. */
  readonly #owners: readonly Storage[];
  readonly #table: RowTable;

  private constructor(layout: Layout, table: RowTable, view: RowView, owners: readonly Storage[]) {
    this.layout = layout;
    this.length = view.length;
    this.maps = view.maps;
    this.rowBytes = byteLengthOf(layout);
    this.#owners = owners;
    this.#table = table;
  }

  /** All the rows of a layout, in the order in which they are stored. */
  static over(layout: Layout, owners: readonly Storage[]): Column {
    const table = addon().createRowTable(elementCount(layout.shape), layout.segments);
    for (const owner of owners) owner.own(table);
    return new Column(layout, table, { length: storedRows(layout), maps: [] }, owners);
  }

  /** The same stored rows as other samples. */
  view(view: RowView, owners: readonly Storage[]): Column {
    return new Column(this.layout, this.#table, view, owners);
  }

  /** Rises while most gathers of scattered rows need the disk, and falls while most do not. */
  get diskBalance(): number {
    this.checkOpen();
    return addon().diskBalance(this.#table);
  }

  checkOpen(): void {
    for (const owner of this.#owners) owner.checkOpen();
  }

  /** Throws if a file has shrunk. A gather sees to that itself, but a kernel cannot. */
  checkFiles(): void {
    this.checkOpen();
    try {
      addon().checkFiles(this.#table);
    } catch (cause) {
      throw unreadable(cause);
    }
  }

  /** Copies samples to `target` on the crew's threads, and zeroes the rest of it. The options are a `RowFormat`'s. */
  async gather(
    crew: Crew,
    samples: Selection,
    target: ArrayBufferView,
    { width = elementCount(this.layout.shape), byteLength = target.byteLength, bypassCache = false } = {},
  ): Promise<void> {
    this.checkOpen();
    const format = { dtype: this.layout.dtype, width, byteLength, bypassCache };
    try {
      await addon().gatherRows(crew, this.#table, through(samples, this.maps), target, format);
    } catch (cause) {
      throw unreadable(cause);
    }
  }

  /** The samples in a new typed array of `rows` rows. */
  async read(crew: Crew, samples: Selection, rows = samples.count): Promise<TypedArray> {
    const { dtype, shape } = this.layout;
    const data = allocateArray({ dtype, shape: [rows, ...shape] });
    // The padding is zeros already, and takes no memory while it is left untouched.
    await this.gather(crew, samples, data.subarray(0, samples.count * elementCount(shape)));
    return data;
  }
}

function unreadable(cause: unknown): GpuError {
  return new GpuError('BAD_DATA', messageOf(cause), { operation: 'gather', cause });
}

export function storedRows({ segments }: Layout): number {
  return sum(segments.map(({ rows }) => rows));
}

/** The layout of an array whose first axis counts the rows. */
export function rowsOf({
  dtype,
  shape: [rows = 0, ...shape],
  region,
  offset,
  bigEndian,
}: StoredArray): Layout {
  const stride = elementCount(shape) * dtypes[dtype].bytes;
  return { dtype, shape, segments: [{ region, offset, rows, stride, dtype, bigEndian }] };
}

/** Selects `count` of `length` indices in their own order. */
export function range(length: number, first = 0, count = length, step = 1): Selection {
  return { length, key: undefined, first, step, count, maps: [] };
}

/** Takes a selection through further maps. */
export function through(selection: Selection, maps: readonly IndexMap[]): Selection {
  return maps.length === 0 ? selection : { ...selection, maps: [...selection.maps, ...maps] };
}

/** How many threads copy rows, unless the user says. */
export function defaultThreads(): number {
  return Math.min(Math.max(availableParallelism() - 2, 1), 16);
}
