import { availableParallelism } from 'node:os';
import { addon, type IndexMap, type IoThreads, type RowTable, type Segment, type Selection } from '#native';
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

/** What a route needs to move samples on the host. */
export type RowSource = Pick<Column, 'gather' | 'read'>;

/** The stored rows of one field, and which of them its samples are. */
export abstract class BaseColumn implements RowView {
  readonly length: number;
  readonly maps: readonly IndexMap[];
  readonly table: RowTable;
  /** Closing any of these closes the column. */
  readonly #owners: readonly Storage[];

  /** Without a view, the table is new: the first owner takes it, and its rows are the samples. */
  constructor(table: RowTable, owners: readonly Storage[], view?: RowView) {
    if (!view) for (const [i, owner] of owners.entries()) i === 0 ? owner.own(table) : owner.share(table);
    this.length = view?.length ?? addon().tableLength(table);
    this.maps = view?.maps ?? [];
    this.table = table;
    this.#owners = owners;
  }

  /** The same stored rows as other samples. */
  abstract view(view: RowView, owners: readonly Storage[]): BaseColumn;

  /** All the stored rows of this column, and then of others with the same field. */
  abstract concat(others: readonly BaseColumn[], owners: readonly Storage[]): BaseColumn;

  get storedRows(): number {
    this.checkOpen();
    return addon().tableLength(this.table);
  }

  /** Rises while most gathers of scattered rows need the disk, and falls while most do not. */
  get diskBalance(): number {
    this.checkOpen();
    return addon().diskBalance(this.table);
  }

  checkOpen(): void {
    for (const owner of this.#owners) owner.checkOpen();
  }

  /** Throws if a file has shrunk. A gather sees to that itself, but a kernel cannot. */
  checkFiles(): void {
    this.checkOpen();
    try {
      addon().checkFiles(this.table);
    } catch (cause) {
      throw unreadable(cause);
    }
  }

  protected tableWith(others: readonly BaseColumn[]): RowTable {
    return addon().joinTables([this, ...others].map((column) => column.table));
  }
}

/** The rows of one field, which are all of one size. */
export class Column extends BaseColumn {
  /** Windows over lists lie in no segment. */
  readonly layout: Layout;
  readonly rowBytes: number;

  constructor(layout: Layout, ...base: ConstructorParameters<typeof BaseColumn>) {
    super(...base);
    this.layout = layout;
    this.rowBytes = byteLengthOf(layout);
  }

  /** All the rows of a layout, in the order in which they are stored. */
  static over(layout: Layout, owners: readonly Storage[]): Column {
    return new Column(layout, addon().createRowTable(elementCount(layout.shape), layout.segments), owners);
  }

  get field(): Field {
    return { dtype: this.layout.dtype, shape: this.layout.shape };
  }

  /** Whether the layout's segments hold every stored row. */
  get isLaidOut(): boolean {
    return storedRows(this.layout) === this.storedRows;
  }

  view(view: RowView, owners: readonly Storage[]): Column {
    return new Column(this.layout, this.table, owners, view);
  }

  concat(others: readonly BaseColumn[], owners: readonly Storage[]): Column {
    const segments = [this, ...(others as Column[])].flatMap(({ layout }) => layout.segments);
    return new Column({ ...this.layout, segments }, this.tableWith(others), owners);
  }

  /** Copies samples to `target` on `ioThreads`, and zeroes the rest of it. The options are a `RowFormat`'s. */
  async gather(
    ioThreads: IoThreads,
    samples: Selection,
    target: ArrayBufferView,
    {
      dtype = this.layout.dtype,
      width = elementCount(this.layout.shape),
      byteLength = target.byteLength,
      bypassCache = false,
    } = {},
  ): Promise<void> {
    this.checkOpen();
    const format = { dtype, width, byteLength, bypassCache };
    try {
      await addon().gatherRows(ioThreads, this.table, through(samples, this.maps), target, format);
    } catch (cause) {
      throw unreadable(cause);
    }
  }

  /** The samples in a new typed array of `rows` rows. */
  async read(ioThreads: IoThreads, samples: Selection, rows = samples.count): Promise<TypedArray> {
    const { dtype, shape } = this.layout;
    const data = allocateArray({ dtype, shape: [rows, ...shape] });
    // The padding is zeros already, and takes no memory while it is left untouched.
    await this.gather(ioThreads, samples, data.subarray(0, samples.count * elementCount(shape)));
    return data;
  }
}

export function unreadable(cause: unknown): GpuError {
  return new GpuError('BAD_DATA', messageOf(cause), { operation: 'gather', cause });
}

export function storedRows({ segments }: { segments: readonly { rows: number }[] }): number {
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
