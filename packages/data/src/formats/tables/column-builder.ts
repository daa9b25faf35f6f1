import { isUtf8 } from 'node:buffer';
import { createArray, type DType, dtypes, GpuError, isDType, isFloat, show, type TypedArray } from '#support';
import { bytesOf, elementCount, isExtra, TEXT_END } from '../../storage/fields.js';
import type { ColumnWriter } from '../../storage/table-writer.js';
import { convertValues } from './convert-values.js';
import { permute } from './permute.js';
import { type ColumnPlan, isPermuted } from './schema.js';

/** What a row costs besides its values, while it waits to be written. */
const ROW_BYTES = 8;

export interface BuilderSettings {
  writer: ColumnWriter;
  chunkBytes: number;
  /** The number that errors give its first row. */
  firstRow: number;
}

/** The dtype in which a column's numbers reach its builder. Those from text are doubles, unless that would round them. */
function carrierOf({ source: { item, scale, keys, cell, constant, isWide }, field }: ColumnPlan): DType {
  const exact = isFloat(field.dtype) ? 'f64' : field.dtype === 'u64' ? 'u64' : 'i64';
  if (isExtra(field)) return 'u8';
  if (scale !== undefined || constant !== undefined || item === 'string') return exact;
  if (!isDType(item)) return 'u8';
  return (keys ?? cell) === undefined || (isWide && !isFloat(field.dtype)) ? item : 'f64';
}

/**
 * Collects the rows of one column, checks them, replaces nulls, and writes them in chunks. A reader gives it the
 * values in order, and ends each list after its items. Axis 0 is the row's outermost list.
 */
export class ColumnBuilder {
  readonly plan: ColumnPlan;
  /** Why an optional column cannot be held. Its further rows are only counted. */
  failure: GpuError | undefined;
  readonly #writer: ColumnWriter;
  readonly #chunkBytes: number;
  readonly #firstRow: number;
  readonly #isTextList: boolean;
  /** The dtype in which values arrive, and its size. */
  readonly #dtype: DType;
  readonly #valueBytes: number;
  /** The plan's lists, but a string is a list of bytes here. */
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

  constructor(plan: ColumnPlan, { writer, chunkBytes, firstRow }: BuilderSettings) {
    const { field } = plan;
    this.plan = plan;
    this.#writer = writer;
    this.#chunkBytes = chunkBytes;
    this.#firstRow = firstRow;
    this.#isTextList = isExtra(field) && field.shape.length > 0;
    this.#dtype = carrierOf(plan);
    this.#valueBytes = dtypes[this.#dtype].bytes;
    this.#shape = isExtra(field) ? [null] : plan.lists;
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

  /** Adds a number that was read from text, or a wide integer. Unlike `addValue`, it never rounds in silence. */
  addNumber(value: number | bigint): void {
    if (this.#dtype === 'f64') {
      const { mayRound, field } = this.plan;
      // biome-ignore lint/suspicious/noDoubleEquals: This compares a number and a bigint exactly.
      const isRounded = typeof value === 'bigint' && Number(value) != (value as unknown);
      if (isRounded && !(mayRound && isFloat(field.dtype)))
        this.refuse(
          `has the integer ${digitsOf(value)}`,
          ", which the f64 of its other values cannot hold; as: 'f64' would round it",
        );
      this.addValue(Number(value));
    } else if (this.#dtype === 'u8') this.addValue(Number(value));
    else {
      const integer = typeof value === 'bigint' || Number.isSafeInteger(value) ? BigInt(value) : undefined;
      const wrapped = (this.#dtype === 'u64' ? BigInt.asUintN : BigInt.asIntN)(64, integer ?? 0n);
      if (wrapped !== integer)
        this.refuse(`has the value ${digitsOf(value)}`, `, which does not fit ${this.#dtype}`);
      this.addValue(wrapped);
    }
  }

  /** Adds a decimal, given as its digits without the point. */
  addDecimal(digits: bigint): void {
    const { scale = 0 } = this.plan.source;
    const nearest = Number(`${digits}e${-scale}`);
    const power = 10n ** BigInt(Math.abs(scale));
    if (this.#dtype === 'f64') this.addValue(nearest);
    else if (scale <= 0) this.addNumber(digits * power);
    else if (digits % power === 0n) this.addNumber(digits / power);
    else {
      this.refuse(`has the value ${nearest}`, `, which does not fit ${this.plan.field.dtype}`);
      this.addValue(0n);
    }
  }

  /** Adds values that are given as their bytes. */
  addValues(bytes: Uint8Array): void {
    const at = this.#extend(bytes.length / this.#valueBytes);
    this.#bytes.set(bytes, at * this.#valueBytes);
  }

  /** Adds a string or bytes: a whole row, or an item of a list of strings. */
  addText(text: Uint8Array | string, encoding: 'utf8' | 'latin1' = 'utf8'): void {
    const isShort = typeof text === 'string' && text.length < 2 ** 16;
    // A character takes at most three bytes, and counting them first would take as long as writing them.
    const at = this.#extend(isShort ? 3 * text.length : Buffer.byteLength(text));
    if (typeof text === 'string') this.#count = at + this.#bytes.write(text, at, encoding);
    else this.#bytes.set(text, at);
    const length = this.#count - at;
    if (!this.#isTextList) this.endList(0, length);
    else {
      if (typeof text !== 'string' && !isUtf8(text)) this.refuse('has text that is not UTF-8');
      this.addValue(TEXT_END);
    }
  }

  endList(axis: number, length: number): void {
    const size = this.#shape[axis];
    if (this.#isTextList) this.#offsets.push(this.#count);
    else if (size === null) this.#offsets.push((this.#offsets[this.#endedRows] as number) + length);
    else if (size !== length)
      this.refuse(`has a list of ${length} items`, `, but its shape is ${show(this.#shape)}`);
    if (axis === 0) this.#endedRows++;
  }

  /** Adds a null in place of a list at `axis`, or in place of a value if there are no more axes. */
  addNull(axis: number): void {
    const { field, fill, lists, emptiesLists } = this.plan;
    const size = lists[axis];
    if (size === null ? !emptiesLists : !fill)
      this.refuse('has a null', '', ['Give a value for it in nulls', 'nulls']);
    if (size !== null && isExtra(field)) this.addText(fill ?? '');
    else if (size !== null) {
      const at = this.#extend(elementCount(lists.slice(axis) as number[]));
      this.#bytes.fill(0, at * this.#valueBytes, this.#count * this.#valueBytes);
      this.#holes.push(at, this.#count);
    }
    if (size !== undefined) this.endList(axis, size ?? 0);
  }

  /** Reports what is wrong in a row. It throws unless the column is optional, and then the reader must go on. */
  refuse(what: string, why = '', [remedy, option]: string[] = [], row = this.rows): void {
    if (this.failure) return;
    const reason = `column ${show(this.plan.source.name)} ${what} in row ${this.#firstRow + row}${why}`;
    this.failure = new GpuError('BAD_DATA', reason, { remedy, option });
    if (!this.plan.isOptional) throw this.failure;
  }

  /** Writes the rows so far. The last of them must be complete. */
  async flush(): Promise<void> {
    const { field } = this.plan;
    if (this.rows === this.#writtenRows) return;
    if (field.dtype === 'string' && !this.#isTextList) this.#checkText();
    const isAsItIs = isExtra(field) || this.failure;
    const values = isAsItIs ? this.#values.subarray(0, this.#count) : await this.#convert(field.dtype);
    if (!this.failure)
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
      this.refuse(`has ${value}`, `, which does not fit ${dtype}`, [], this.#rowOf(values));
      return this.#values;
    }
    const { bytes } = dtypes[dtype];
    const target = Buffer.from(values.buffer, values.byteOffset, values.byteLength);
    for (let i = 0; i < this.#holes.length; i += 2) {
      const [start = 0, end = 0] = this.#holes.slice(i, i + 2);
      target.fill(this.plan.fill as Uint8Array, start * bytes, end * bytes);
    }
    const { source } = this.plan;
    if (source.tensor && isPermuted(source)) permute(values, source.tensor);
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
    this.refuse('has text that is not UTF-8', '', [], this.#writtenRows + row);
  }
}

function digitsOf(value: number | bigint): string {
  return `${value}`.replace(/(?<=^.{40}).+/, '...');
}
