import { open, rm, writeFile } from 'node:fs/promises';
import { dtypes, isArrayOf, type TypedArray, wrongType } from '#support';
import { type AnyField, bytesOf, checkField, elementCount, type Field, isFixed, itemOf } from './fields.js';
import { columnPath, descriptionPath, TABLE_VERSION, type TableDescription } from './stored-table.js';

/** Rows of varying size end to end, with one more offset than rows. Offsets count items, and need not start at 0. */
interface JoinedChunk {
  values: TypedArray;
  offsets: ArrayLike<number> | ArrayLike<bigint>;
}

/** Some rows of a column: a typed array if they are of one size, and otherwise joined rows or an entry for each. */
export type Chunk = TypedArray | JoinedChunk | readonly (string | TypedArray)[];

/** Writes a stored table into a folder. It needs no addon, and holds neither rows nor descriptors between calls. */
export class TableWriter {
  readonly #folder: string;
  readonly #columns = new Map<string, ColumnWriter>();
  readonly #dropped = new Set<string>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Starts a column, or starts it afresh. */
  column(name: string, field: AnyField): ColumnWriter {
    const index = this.#columns.get(name)?.index ?? this.#columns.size;
    const column = new ColumnWriter(this.#folder, index, name, checkField(name, field));
    this.#columns.set(name, column);
    return column;
  }

  /** Leaves a column out of the table. */
  async drop(name: string): Promise<void> {
    const index = this.#columns.get(name)?.index as number;
    this.#dropped.add(name);
    for (const part of ['values', 'offsets'] as const)
      await rm(columnPath(this.#folder, index, part), { force: true });
  }

  /** Puts the columns on the disk, and then their description, with `meta`, which may be any JSON. */
  async finish(meta?: unknown): Promise<void> {
    const columns = [...this.#columns.values()].filter(({ name }) => !this.#dropped.has(name));
    const rows = columns[0]?.rows ?? 0;
    if (columns.some((column) => column.rows !== rows)) {
      const lengths = columns.map((column) => `${column.name} has ${column.rows} rows`);
      throw new RangeError(`The columns are of unequal length: ${lengths.join(', ')}`);
    }
    const table: TableDescription = { version: TABLE_VERSION, rows, columns: [], meta };
    for (const column of columns) table.columns.push(await column.finish());
    await writeFile(descriptionPath(this.#folder), JSON.stringify(table));
    await sync(descriptionPath(this.#folder));
  }
}

/** Appends rows to one column of a stored table. Each call must have ended before the next. */
export class ColumnWriter {
  readonly index: number;
  readonly name: string;
  readonly #field: AnyField;
  /** One item of a list, or one row of any other column. */
  readonly #item: Field;
  readonly #values: string;
  readonly #offsets: string | undefined;
  #isStarted = false;
  #rows = 0;
  #items = 0;

  constructor(folder: string, index: number, name: string, field: AnyField) {
    this.index = index;
    this.name = name;
    this.#field = field;
    this.#item = isFixed(field) ? field : itemOf(field);
    this.#values = columnPath(folder, index, 'values');
    this.#offsets = isFixed(field) ? undefined : columnPath(folder, index, 'offsets');
  }

  get rows(): number {
    return this.#rows;
  }

  async append(chunk: Chunk): Promise<void> {
    await this.#start();
    if (this.#offsets === undefined) {
      const rows = this.#itemsIn(chunk);
      await writeFile(this.#values, bytesOf(chunk as TypedArray), { flag: 'a' });
      this.#rows += rows;
      this.#items += rows;
      return;
    }
    const { bytes, ends } = Array.isArray(chunk) ? this.#join(chunk) : this.#trim(chunk as JoinedChunk);
    await writeFile(this.#values, bytes, { flag: 'a' });
    await writeFile(this.#offsets, offsetBytes(ends, this.#items), { flag: 'a' });
    this.#rows += ends.length;
    this.#items += ends.at(-1) ?? 0;
  }

  async finish(): Promise<TableDescription['columns'][number]> {
    await this.#start();
    await sync(this.#values);
    if (this.#offsets) await sync(this.#offsets);
    return { index: this.index, name: this.name, field: this.#field, items: this.#items };
  }

  async #start(): Promise<void> {
    if (this.#isStarted) return;
    this.#isStarted = true;
    await writeFile(this.#values, '');
    if (this.#offsets) await writeFile(this.#offsets, new Uint8Array(8));
  }

  #itemsIn(values: unknown): number {
    const { dtype, shape } = this.#item;
    const width = elementCount(shape);
    if (isArrayOf(dtype, values) && values.length % width === 0) return values.length / width;
    throw wrongType(
      `a chunk of ${this.name}`,
      `a ${dtypes[dtype].Array.name} of whole items of ${width} values`,
      values,
    );
  }

  /** The bytes of some rows, and the item at which each ends. */
  #join(rows: readonly (string | TypedArray)[]): { bytes: Uint8Array; ends: Float64Array } {
    const arrays = rows.map((row) => (typeof row === 'string' ? Buffer.from(row) : row));
    const ends = new Float64Array(arrays.length);
    let end = 0;
    for (let row = 0; row < ends.length; row++) {
      end += this.#itemsIn(arrays[row]);
      ends[row] = end;
    }
    return { bytes: Buffer.concat(arrays.map(bytesOf)), ends };
  }

  /** The same for rows that are joined already. */
  #trim({ values, offsets }: JoinedChunk): { bytes: Uint8Array; ends: Float64Array } {
    const items = this.#itemsIn(values);
    const first = Number(offsets[0] ?? 0);
    const ends = new Float64Array(Math.max(offsets.length - 1, 0));
    let last = first;
    for (let row = 0; row < ends.length; row++) {
      const end = Number(offsets[row + 1]);
      if (!(Number.isInteger(end) && last >= 0 && end >= last && end <= items))
        throw new RangeError(
          `The offsets of row ${this.#rows + row} of ${this.name} go from ${last} to ${end}, in ${items} items`,
        );
      ends[row] = end - first;
      last = end;
    }
    const width = elementCount(this.#item.shape);
    return { bytes: bytesOf(values.subarray(first * width, last * width)), ends };
  }
}

/** Numbers as 64-bit integers, written in halves since a bigint for each would take longer than the disk does. */
function offsetBytes(ends: Float64Array, base: number): Uint8Array {
  const halves = new Uint32Array(2 * ends.length);
  for (let i = 0; i < ends.length; i++) {
    const offset = base + (ends[i] as number);
    halves[2 * i] = offset;
    halves[2 * i + 1] = offset / 2 ** 32;
  }
  return bytesOf(halves);
}

async function sync(path: string): Promise<void> {
  await using file = await open(path);
  await file.sync();
}
