import { isUtf8 } from 'node:buffer';
import { createArray, type DType, dtypes, GpuError, isDType, show, type TypedArray } from '#support';
import { bytesOf, elementCount, isExtra } from '../../storage/fields.js';
import type { ColumnWriter } from '../../storage/table-writer.js';
import { convertValues } from './convert-values.js';
import type { ColumnPlan } from './schema.js';

/** What a row costs besides its values, while it waits to be written. */
const ROW_BYTES = 8;

/**
 * Collects the rows of one column, checks them, replaces nulls, and writes them in chunks. A reader gives it the
 * values in order, and ends each list after its items. Axis 0 is the row's outermost list.
 */
export class ColumnBuilder {
  readonly plan: ColumnPlan;
  readonly #writer: ColumnWriter;
  readonly #chunkBytes: number;
  /** The dtype in which values arrive, and its size. */
  readonly #dtype: DType;
  readonly #valueBytes: number;
  /** The field's, but a string is a list of bytes here. */
  readonly #shape: readonly (number | null)[];
  #bytes = Buffer.alloc(0);
  /** The same memory. */
  #values: TypedArray;
  #count = 0;
  #endedRows = 0;
  #writtenRows = 0;
  #offsets = [0];
  /** The start and the end of each run of values that are to be the fill. */
  #holes: number[] = [];

  constructor(plan: ColumnPlan, dtype: DType | undefined, writer: ColumnWriter, chunkBytes: number) {
    const { source, field } = plan;
    this.plan = plan;
    this.#writer = writer;
    this.#chunkBytes = chunkBytes;
    this.#dtype = dtype ?? (isDType(source.item) ? source.item : 'u8');
    this.#valueBytes = dtypes[this.#dtype].bytes;
    this.#shape = isExtra(field) ? [null] : field.shape;
    this.#values = createArray(this.#dtype, 0);
  }

  /** How many rows are complete, which is also the index of the one that is being added. */
  get rows(): number {
    return this.#writtenRows + (this.#shape.length === 0 ? this.#count : this.#endedRows);
  }

  /** Whether it is time to flush. */
  get isFull(): boolean {
    return this.#count * this.#valueBytes + this.#endedRows * ROW_BYTES >= this.#chunkBytes;
  }

  addValue(value: number | bigint): void {
    const at = this.#extend(1);
    this.#values[at] = value;
  }

  /** Adds values that are given as their bytes. */
  addValues(bytes: Uint8Array): void {
    const at = this.#extend(bytes.length / this.#valueBytes);
    this.#bytes.set(bytes, at * this.#valueBytes);
  }

  /** Adds a row to a column of strings or bytes. */
  addRow(row: Uint8Array | string): void {
    const length = typeof row === 'string' ? Buffer.byteLength(row) : row.length;
    const at = this.#extend(length);
    if (typeof row === 'string') this.#bytes.write(row, at);
    else this.#bytes.set(row, at);
    this.endList(0, length);
  }

  endList(axis: number, length: number): void {
    const size = this.#shape[axis];
    if (size === null) this.#offsets.push((this.#offsets[this.#endedRows] as number) + length);
    else if (size !== length)
      throw this.fault(`has a list of ${length} items`, `, but its shape is ${show(this.#shape)}`);
    if (axis === 0) this.#endedRows++;
  }

  /** Adds a null in place of a list at `axis`, or in place of a value if there are no more axes. */
  addNull(axis: number): void {
    const { field, fill } = this.plan;
    const size = this.#shape[axis];
    if (!fill || (fill.length === 0 && size !== null))
      throw new GpuError('BAD_DATA', this.fault('has a null').message, {
        remedy: 'Give a value for it in nulls, or leave the column out of columns',
        option: 'nulls',
      });
    if (isExtra(field)) {
      this.addRow(fill);
      return;
    }
    if (size !== null) {
      const at = this.#extend(elementCount(this.#shape.slice(axis) as number[]));
      this.#bytes.fill(0, at * this.#valueBytes, this.#count * this.#valueBytes);
      this.#holes.push(at, this.#count);
    }
    if (size !== undefined) this.endList(axis, size ?? 0);
  }

  /** The error for something that is wrong in a row. */
  fault(what: string, advice = '', row = this.rows): Error {
    return new Error(`column ${show(this.plan.source.name)} ${what} in row ${row}${advice}`);
  }

  /** Writes the rows so far. The last of them must be complete. */
  async flush(): Promise<void> {
    const { field } = this.plan;
    if (this.rows === this.#writtenRows) return;
    if (field.dtype === 'string') this.#checkText();
    const values = isExtra(field) ? this.#values.subarray(0, this.#count) : await this.#convert(field.dtype);
    await this.#writer.append(this.#shape[0] === null ? { values, offsets: this.#offsets } : values);
    this.#writtenRows = this.rows;
    this.#count = this.#endedRows = 0;
    this.#offsets = [0];
    this.#holes = [];
  }

  /** Makes room for more values, and gives the index of the first. */
  #extend(count: number): number {
    const at = this.#count;
    this.#count += count;
    if (this.#count > this.#values.length) {
      const larger = createArray(this.#dtype, Math.max(this.#count, 2 * at));
      const bytes = Buffer.from(larger.buffer as ArrayBuffer);
      bytes.set(this.#bytes);
      this.#values = larger;
      this.#bytes = bytes;
    }
    return at;
  }

  async #convert(dtype: DType): Promise<TypedArray> {
    const values = await convertValues(this.#values.subarray(0, this.#count), this.#dtype, dtype);
    if (typeof values === 'number') {
      const value = this.#dtype === 'f16' ? 'a value' : `the value ${this.#values[values]}`;
      throw this.fault(`has ${value}`, `, which does not fit ${dtype}`, this.#rowOf(values));
    }
    const { bytes } = dtypes[dtype];
    const target = Buffer.from(values.buffer, values.byteOffset, values.byteLength);
    for (let i = 0; i < this.#holes.length; i += 2) {
      const [start = 0, end = 0] = this.#holes.slice(i, i + 2);
      target.fill(this.plan.fill as Uint8Array, start * bytes, end * bytes);
    }
    return values;
  }

  #rowOf(value: number): number {
    const item = Math.floor(value / elementCount(this.#shape.map((size) => size ?? 1)));
    const row = this.#shape[0] === null ? this.#offsets.findLastIndex((start) => start <= item) : item;
    return this.#writtenRows + row;
  }

  /** All rows are valid if they are so end to end, and none starts inside a character. */
  #checkText(): void {
    const text = bytesOf(this.#values.subarray(0, this.#count));
    const offsets = this.#offsets;
    if (isUtf8(text) && offsets.every((start) => (text[start] ?? 0) >> 6 !== 2)) return;
    const row = offsets.findIndex((start, i) => !isUtf8(text.subarray(start, offsets[i + 1])));
    throw this.fault('has text that is not UTF-8', '', this.#writtenRows + row);
  }
}
