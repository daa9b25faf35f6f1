import { addon, type IoThreads, type ListSegment, type Places, type Selection } from '#native';
import { type DType, GpuError, type TypedArray } from '#support';
import {
  BaseColumn,
  Column,
  type Layout,
  type RowSource,
  type RowView,
  range,
  through,
  unreadable,
} from './column.js';
import {
  allocateArray,
  elementCount,
  type Field,
  isFixed,
  itemOf,
  TEXT_END,
  type VaryingField,
  zeroOf,
} from './fields.js';
import type { PictureColumn } from './picture-column.js';
import type { Storage } from './storage.js';

/** Where the rows of a field of lists, strings or bytes lie. A segment's dtype is converted to the field's. */
export type ListLayout = VaryingField & { segments: readonly ListSegment<DType>[] };

export type AnyLayout = Layout | ListLayout;
export type AnyColumn = Column | ListColumn | PictureColumn;

/** Rows end to end. Row `i` is the values from `offsets[i]` up to `offsets[i + 1]`. */
export interface JoinedRows {
  values: TypedArray;
  offsets: Float64Array;
}

/** The rows of one field, which vary in size. */
export class ListColumn extends BaseColumn {
  readonly field: VaryingField;
  /** One item of a row. */
  readonly item: Field;

  private constructor(field: ListColumn['field'], ...base: ConstructorParameters<typeof BaseColumn>) {
    super(...base);
    this.field = field;
    this.item = itemOf(field);
  }

  /** All the rows of a layout, in the order in which they are stored. */
  static over({ segments, ...field }: ListLayout, owners: readonly Storage[]): ListColumn {
    return new ListColumn(
      field,
      addon().createListTable(elementCount(itemOf(field).shape), segments),
      owners,
    );
  }

  view(view: RowView, owners: readonly Storage[]): ListColumn {
    return new ListColumn(this.field, this.table, owners, view);
  }

  concat(others: readonly BaseColumn[], owners: readonly Storage[]): ListColumn {
    return new ListColumn(this.field, this.tableWith(others), owners);
  }

  /** How many items each of the samples has. */
  async lengths(ioThreads: IoThreads, samples: Selection): Promise<Int32Array> {
    this.checkOpen();
    const lengths = allocateArray({ dtype: 'i32', shape: [samples.count] }) as Int32Array;
    const rows = through(samples, this.maps);
    try {
      await addon().measureLists(ioThreads, this.table, rows, elementCount(this.item.shape), lengths);
    } catch (cause) {
      throw unreadable(cause);
    }
    return lengths;
  }

  /** The samples end to end, in a new typed array. */
  async read(ioThreads: IoThreads, samples: Selection): Promise<JoinedRows> {
    const lengths = await this.lengths(ioThreads, samples);
    const width = elementCount(this.item.shape);
    const offsets = new Float64Array(samples.count + 1);
    let end = 0;
    for (let i = 0; i < lengths.length; i++) {
      end += (lengths[i] as number) * width;
      offsets[i + 1] = end;
    }
    const places = { lengths, starts: offsets, padding: zeroOf(this.item.dtype) };
    return { values: await this.placed(places).read(ioThreads, samples, end), offsets };
  }

  /** The first `width` values of each sample, with zeros after a shorter one. */
  readStarts(ioThreads: IoThreads, samples: Selection, width: number): Promise<TypedArray> {
    const layout = { dtype: this.item.dtype, shape: [width], segments: [] };
    return new Column(layout, this.table, [], this).read(ioThreads, samples);
  }

  /** Samples that have been measured, as one run of values in which each has its place. */
  placed(places: Places): RowSource {
    const { dtype, shape } = this.item;
    const gather: RowSource['gather'] = async (ioThreads, samples, target, options = {}) => {
      this.checkOpen();
      const { byteLength = target.byteLength, bypassCache = false } = options;
      const format = { dtype, width: elementCount(shape), byteLength, bypassCache };
      try {
        await addon().gatherLists(ioThreads, this.table, through(samples, this.maps), target, format, places);
      } catch (cause) {
        throw unreadable(cause);
      }
    };
    const read: RowSource['read'] = async (ioThreads, samples, count = 0) => {
      const values = allocateArray({ dtype, shape: [count] });
      await gather(ioThreads, samples, values);
      return values;
    };
    return { gather, read };
  }

  /**
   * Windows of `length` items over the samples joined end to end, each sample followed by the values in `separator`.
   * It returns when the I/O threads have read the length of every sample.
   */
  pack(
    ioThreads: IoThreads,
    length: number,
    stride: number,
    separator: Uint8Array,
    owners: readonly Storage[],
  ): Column {
    this.checkOpen();
    const { dtype, shape } = this.item;
    const format = { dtype, width: length * elementCount(shape), stride: stride * elementCount(shape) };
    try {
      const table = addon().packLists(
        ioThreads,
        this.table,
        through(range(this.length), this.maps),
        format,
        separator,
      );
      return new Column({ dtype, shape: [length, ...shape], segments: [] }, table, owners);
    } catch (cause) {
      throw unreadable(cause);
    }
  }
}

/** All the rows of a layout of either kind. */
export function columnOver(layout: AnyLayout, owners: readonly Storage[]): AnyColumn {
  return isFixed(layout) ? Column.over(layout as Layout, owners) : ListColumn.over(layout, owners);
}

/** A byte order mark at the start of a row is part of its text. */
const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** A copy of one row, which is decoded if it is a string. `name` gives what to call the row in an error. */
export function rowOf(
  field: VaryingField,
  { values, offsets }: JoinedRows,
  row: number,
  name = () => 'a string',
): TypedArray | string | string[] {
  if (field.dtype !== 'string') return values.slice(offsets[row], offsets[row + 1]);
  try {
    const bytes = values.subarray(offsets[row], offsets[row + 1]) as Uint8Array;
    if (field.shape.length === 0) return utf8.decode(bytes);
    const texts: string[] = [];
    for (
      let start = 0, end = bytes.indexOf(TEXT_END);
      end >= 0;
      start = end + 1, end = bytes.indexOf(TEXT_END, start)
    )
      texts.push(utf8.decode(bytes.subarray(start, end)));
    return texts;
  } catch (cause) {
    const reason = cause instanceof TypeError ? 'it is not valid UTF-8' : 'it is too long for a string';
    throw new GpuError('BAD_DATA', `Cannot read ${name()}: ${reason}`, { cause });
  }
}
