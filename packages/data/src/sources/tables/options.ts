import { types } from 'node:util';
import {
  checkArray,
  checkChoice,
  checkDType,
  checkFlag,
  checkInteger,
  checkKeys,
  checkString,
  type DType,
  isObject,
  MAX_AXES,
  show,
  wrongType,
} from '#support';
import type { Dialect } from '../../formats/tables/reader.js';
import type { ProgressOptions } from '../../storage/cache/progress.js';
import type { AnyFields } from '../../storage/fields.js';

/** How to read one column of a table. */
export interface ColumnOptions {
  /** Converts its numbers to this dtype. One that does not fit is an error. `'string'` keeps a CSV column as text. */
  as?: DType | 'string';
  /** The size of each level of its lists, such as `[768]` or `[null, 4]`. Only the first may be `null`, and vary. */
  shape?: readonly (number | null)[];
}

/** The names of some columns, or the options of each by its name. */
export type ColumnChoice = readonly string[] | Readonly<Record<string, ColumnOptions>>;

/** Picks columns, given the field that each would be, and the names of those that need options. Decimals are shown as `f64`. */
export type ColumnPicker = (fields: AnyFields, others: readonly string[]) => ColumnChoice;

/** What stands for a null. A number also makes a null list of varying length empty, and `[]` does only that. */
export type NullValue = number | bigint | boolean | string | Uint8Array | readonly [];

/** The options of {@link openTable}. */
export interface TableOptions extends Dialect, ProgressOptions {
  /**
   * The columns to read, by name, or a function that picks them. The name
   * of a struct stands for all its members. The default is every column that can be held.
   */
  columns?: ColumnChoice | ColumnPicker;
  /** What replaces nulls: a value for each column by name, or one value for all the columns that can hold it. */
  nulls?: NullValue | Readonly<Record<string, NullValue>>;
  /** How many files are read at a time, each by a worker thread. The default is the number of cores, up to 8. */
  threads?: number;
}

/** The columns that were asked for, or undefined for all. */
export function checkColumns(columns: ColumnChoice | undefined): Map<string, ColumnOptions> | undefined {
  if (columns === undefined) return undefined;
  if (!isObject(columns as unknown))
    throw wrongType('columns', 'an array of names, or options by name', columns);
  const entries = Array.isArray(columns)
    ? Array.from(columns, (name): [string, ColumnOptions] => [checkString('each of columns', name), {}])
    : Object.entries(columns).map(
        ([name, options]) => [name, checkColumn(`columns[${show(name)}]`, options)] as const,
      );
  if (entries.length === 0) throw wrongType('columns', 'at least one name', columns);
  return new Map(entries);
}

function checkColumn(name: string, options: ColumnOptions): ColumnOptions {
  checkKeys(name, options, ['as', 'shape']);
  const { as, shape } = options;
  if (shape !== undefined && (!Array.isArray(shape) || shape.length >= MAX_AXES))
    throw wrongType(`${name}.shape`, 'an array of sizes', shape);
  return {
    as: as === undefined || as === 'string' ? as : checkDType(`${name}.as`, as),
    shape:
      shape &&
      Array.from(shape, (size, axis) =>
        axis === 0 && size === null ? null : checkInteger(`${name}.shape[${axis}]`, size, 1, 2 ** 31),
      ),
  };
}

export const DIALECT_OPTIONS = [
  'encoding',
  'separator',
  'header',
  'skipRows',
  'skipFooter',
  'thousands',
  'decimal',
  'quotes',
] as const;

export function checkDialect({
  encoding,
  separator,
  header,
  skipRows,
  skipFooter,
  thousands,
  decimal,
  quotes,
}: Dialect): Dialect {
  if (separator !== undefined && !/^[^"\r\n\ufeff]+$/.test(checkString('separator', separator)))
    throw wrongType('separator', 'some characters, with no quote or line break', separator);
  if (
    thousands !== undefined &&
    (!/^\D$/.test(checkString('thousands', thousands)) || thousands === (decimal ?? '.'))
  )
    throw wrongType('thousands', 'one character other than the decimal mark', thousands);
  if (header !== undefined && typeof header !== 'boolean')
    for (const name of checkArray('header', header)) checkString('each of header', name);
  return {
    encoding:
      encoding === undefined ? undefined : new TextDecoder(checkString('encoding', encoding)).encoding,
    separator,
    header,
    skipRows: skipRows === undefined ? undefined : checkInteger('skipRows', skipRows, 0),
    skipFooter: skipFooter === undefined ? undefined : checkInteger('skipFooter', skipFooter, 0, 1000),
    thousands,
    decimal: decimal === undefined ? undefined : checkChoice('decimal', decimal, ['.', ','] as const),
    quotes: checkFlag('quotes', quotes, true),
  };
}

function isNullValue(value: unknown): value is NullValue {
  if (Array.isArray(value)) return value.length === 0;
  return ['number', 'bigint', 'boolean', 'string'].includes(typeof value) || types.isUint8Array(value);
}

/** One value for all columns, or the values by name. */
export function checkNulls(nulls: TableOptions['nulls']): NullValue | Map<string, NullValue> {
  const wanted = 'a number, a bigint, a boolean, a string, a Uint8Array or []';
  if (isNullValue(nulls)) return nulls;
  if (nulls !== undefined && (!isObject(nulls) || Symbol.iterator in nulls))
    throw wrongType('nulls', `${wanted}, or one for each column by name`, nulls);
  const entries = Object.entries(nulls ?? {});
  for (const [name, value] of entries)
    if (!isNullValue(value)) throw wrongType(`nulls[${show(name)}]`, wanted, value);
  return new Map(entries);
}
