// Copies the values of Parquet pages to a column's builder.

import type { DecodedArray } from 'hyparquet';
import { createArray, dtypes, isDType, show, type TypedArray } from '#support';
import { bytesOf } from '../../storage/fields.js';
import type { ColumnBuilder } from './column-builder.js';
import type { Page } from './parquet-pages.js';
import type { ParquetColumn } from './parquet-schema.js';
import { damaged, signedOf } from './reader.js';

/** How many values may wait to be given to the builder in one piece. */
const MAX_LAG = 16 * 1024;

/** Turns one column's levels back into rows. A row may go on in the next page. */
export class RowAssembler {
  readonly #column: ParquetColumn;
  readonly #builder: ColumnBuilder;
  /** How many items each open list has so far, from the outside in. */
  readonly #lengths: number[];
  #openLists = 0;

  constructor(column: ParquetColumn, builder: ColumnBuilder) {
    this.#column = column;
    this.#builder = builder;
    this.#lengths = column.itemLevels.map(() => 0);
  }

  async add(page: Page): Promise<void> {
    const { item, itemLevels, scale, element } = this.#column;
    const builder = this.#builder;
    let flushes: Iterable<void> = [];
    if (item === 'string' || item === 'bytes' || scale !== undefined || element.type === 'INT96') {
      flushes = this.#addEntries(page, page.values.length, 0, (index) => this.#addOne(page, index));
    } else {
      const numbers = this.#numbersOf(page);
      const [bytes, size] = [bytesOf(numbers), numbers.BYTES_PER_ELEMENT];
      const addRun = (start: number, end: number) =>
        builder.addValues(bytes.subarray(start * size, end * size));
      if (itemLevels.length === 0 && numbers.length === page.entries) builder.addValues(bytes);
      else flushes = this.#addEntries(page, numbers.length, MAX_LAG, addRun);
    }
    for (const _ of flushes) await builder.flush();
    if (this.#openLists === 0 && builder.isFull) await builder.flush();
  }

  /** Ends the last row of a row group. */
  endGroup(): void {
    this.#endLists(0);
  }

  #addOne({ values, dictionary }: Page, index: number): void {
    const builder = this.#builder;
    const value: Uint8Array | number | bigint | undefined = dictionary
      ? dictionary[values[index]]
      : values[index];
    if (value === undefined) throw this.#damaged();
    if (this.#column.scale !== undefined)
      builder.addDecimal(typeof value === 'object' ? signedOf(value) : BigInt(value));
    else if (typeof value === 'object') builder.addText(value);
    else builder.addNumber(nanosecondsOf(BigInt(value)));
  }

  /** Gives `add` the page's `count` values in runs, or one by one if `maxLag` is 0. It pauses between rows for a flush. */
  *#addEntries(
    { entries, definitionLevels, repetitionLevels }: Page,
    count: number,
    maxLag: number,
    add: (start: number, end: number) => void,
  ): Generator<void> {
    const builder = this.#builder;
    const lengths = this.#lengths;
    const { itemLevels, valueLevel } = this.#column;
    const axes = itemLevels.length;
    let added = 0;
    let seen = 0;
    const catchUp = () => {
      if (seen > added) add(added, seen);
      added = seen;
    };

    for (let i = 0; i < entries; i++) {
      const level = definitionLevels[i] ?? 0;
      let axis = axes === 0 ? 0 : (repetitionLevels[i] as number);
      if (axis > this.#openLists) throw this.#damaged();
      this.#endLists(axis);
      if (axis > 0) (lengths[axis - 1] as number)++;
      else if (builder.isFull || seen - added > maxLag) {
        catchUp();
        if (builder.isFull) yield;
      }
      while (axis < axes && level >= (itemLevels[axis] as number)) lengths[axis++] = 1;
      this.#openLists = axis;
      if (level === valueLevel) {
        seen++;
        if (maxLag === 0) catchUp();
      } else if (axis < axes && level === (itemLevels[axis] as number) - 1) builder.endList(axis, 0);
      else {
        catchUp();
        builder.addNull(axis);
      }
    }
    if (seen > count) throw this.#damaged();
    catchUp();
  }

  /** Ends the open lists but the outer `kept`. */
  #endLists(kept: number): void {
    for (; this.#openLists > kept; this.#openLists--)
      this.#builder.endList(this.#openLists - 1, this.#lengths[this.#openLists - 1] as number);
  }

  /** The values of a page that are not null, in the column's own dtype. */
  #numbersOf({ values, dictionary }: Page): TypedArray {
    const { item } = this.#column;
    const plain = dictionary ? this.#lookUp(dictionary, values) : values;
    const dtype = isDType(item) ? item : 'u8';
    if (item === 'null') return createArray(dtype, 0);
    if (item === 'f16')
      return Uint16Array.from(plain as Uint8Array[], ([low = 0, high = 0]) => low | (high << 8));
    // The narrow and the unsigned integers are the low bits of what is stored.
    return plain instanceof dtypes[dtype].Array ? plain : createArray(dtype, plain as TypedArray);
  }

  #lookUp(dictionary: DecodedArray, indices: DecodedArray): DecodedArray {
    const { length } = indices;
    for (let i = 0; i < length; i++)
      if (!(indices[i] >= 0 && indices[i] < dictionary.length)) throw this.#damaged();
    if (Array.isArray(dictionary)) return Array.from(indices, (index) => dictionary[index]);
    const values = new (dictionary.constructor as new (length: number) => Int32Array)(length);
    // Copying words keeps this loop the same for every dtype, and so fast.
    const from = new Int32Array(dictionary.buffer, dictionary.byteOffset, dictionary.byteLength / 4);
    const to = new Int32Array(values.buffer);
    const words = dictionary.BYTES_PER_ELEMENT / 4;
    for (let i = 0; i < length; i++)
      for (let word = 0; word < words; word++)
        to[i * words + word] = from[indices[i] * words + word] as number;
    return values;
  }

  #damaged(): Error {
    return damaged(`the levels or indices of column ${show(this.#column.name)} do not fit its values`);
  }
}

/** An INT96 has a Julian day in its high 32 bits, and the time of that day in the others. */
function nanosecondsOf(stored: bigint): bigint {
  return ((stored >> 64n) - 2_440_588n) * 86_400_000_000_000n + BigInt.asIntN(64, stored);
}
