// Judges the type of a CSV column from its cells, which are byte strings, and turns them into values.

import { show } from '#support';
import { isExtra } from '../../storage/fields.js';
import type { ColumnBuilder } from './column-builder.js';
import { numberOf } from './json-numbers.js';
import { rankOf } from './json-schema.js';
import type { Dialect } from './reader.js';
import { type FileColumn, JSON_NUMBERS } from './schema.js';
import { fromByteString, toByteString } from './text.js';

/** Among numbers these are nulls. Among other text they are text. */
const MISSING = new Set([
  '',
  'NA',
  'N/A',
  'n/a',
  '#N/A',
  '<NA>',
  'NaN',
  'nan',
  'null',
  'NULL',
  'None',
  '\\N',
]);
const BOOLEAN = /^(?:true|false)$/i;
/** A leading zero or plus marks an identifier, such as 007 or a telephone number. */
const SHORT_INTEGER = /^-?(?:0|[1-9]\d{0,14})$/;
const LONG_INTEGER = /^-?[1-9]\d{15,}$/;
const FLOAT = /^[-+]?(?:(?:(?:0|[1-9]\d*)\.\d*|\.\d+)(?:e[-+]?\d+)?|(?:0|[1-9]\d*)e[-+]?\d+|inf(?:inity)?)$/i;
/** What `as` takes for a number. */
const ANY_NUMBER = /^[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)$/i;

export const isNumber = (cell: string): boolean => SHORT_INTEGER.test(cell) || FLOAT.test(cell);

const POWERS = Array.from({ length: 16 }, (_, power) => 10 ** power);

/**
 * The value of a plain number of up to 15 digits, or else NaN. It is four times as fast as `Number`, and as exact, since
 * it divides two integers that doubles hold.
 */
function plainNumberOf(cell: string, mayHavePoint: boolean): number {
  const { length } = cell;
  const first = cell.charCodeAt(0) === 0x2d ? 1 : 0;
  if (length === first || length - first > 15) return Number.NaN;
  let digits = 0;
  let point = -1;
  for (let at = first; at < length; at++) {
    const digit = cell.charCodeAt(at) - 0x30;
    if (digit >= 0 && digit <= 9 && (digits > 0 || at === first || point >= 0)) digits = digits * 10 + digit;
    else if (digit === -2 && mayHavePoint && point < 0 && at > first) point = at;
    else return Number.NaN;
  }
  const value = point < 0 ? digits : digits / (POWERS[length - 1 - point] as number);
  return first ? -value : value;
}

/** Numbers as spreadsheets show them: with groups of thousands, a decimal comma or an accountant's minus, and their errors. */
const FORMATTED =
  /^(?:-?[1-9]\d{0,2}([,.' ]|\xc2\xa0|\xe2\x80\xaf)\d{3}(?:\1\d{3})*(?:[.,]\d+)?|-?\d+,\d+|\([\d.,]+\)|[\d.,]+-|#(?:DIV\/0|VALUE|REF|NUM)!)$/;
const MINUS = toByteString('\u2212');

/** How a file writes its numbers. */
export type Notation = Pick<Dialect, 'decimal' | 'thousands'>;

/** A cell as it would be with a decimal point and no groups, if it is a number. */
function plainOf(cell: string, { decimal, thousands }: Notation): string {
  const text = cell.trim().replace(MINUS, '-');
  const joined = thousands
    ? text.replaceAll(toByteString(thousands), (mark, at: number) =>
        /^\d{3}(?!\d)/.test(text.slice(at + mark.length)) ? '' : mark,
      )
    : text;
  return decimal === ',' ? joined.replace(/[,.]/g, (mark) => (mark === ',' ? '.' : ',')) : joined;
}

/** What has been seen in one column. */
export class CellType {
  #item: FileColumn['item'] = 'null';
  #isWide = false;
  #hasGaps = false;
  #isEmpty = true;
  /** The first cell that looks like a number, but is none in this notation. */
  #inDoubt: string | undefined;

  constructor(
    readonly notation: Notation,
    seen?: FileColumn,
  ) {
    if (seen)
      [this.#item, this.#isWide, this.#hasGaps] = [seen.item, seen.isWide === true, seen.hasGaps === true];
  }

  get isEmpty(): boolean {
    return this.#isEmpty;
  }

  add(cell: string): void {
    const item = this.#item;
    if (item === 'string') return;
    if (
      (item === 'i64' || item === 'f64') &&
      !Number.isNaN(plainNumberOf(cell, item === 'f64' && this.notation.decimal !== ','))
    )
      return;
    const text = plainOf(cell, this.notation);
    this.#isEmpty &&= text === '';
    if (MISSING.has(text)) this.#hasGaps = true;
    else this.#item = widest(item, this.#itemOf(text, cell.trim()));
  }

  column(name: string, cell: number): FileColumn {
    const column = { name, item: this.#item, shape: [], cell, isWide: this.#isWide, hasGaps: this.#hasGaps };
    if (this.#inDoubt === undefined || this.#item === 'string') return column;
    const fault = `has cells such as ${show(fromByteString(this.#inDoubt))}, which may be numbers or text`;
    const remedy = "Give the options decimal and thousands, or keep the column as text with as: 'string'";
    return { ...column, fault, remedy: [remedy, 'decimal'] };
  }

  #itemOf(text: string, cell: string): FileColumn['item'] {
    if (SHORT_INTEGER.test(text)) return 'i64';
    if (FLOAT.test(text)) return 'f64';
    if (BOOLEAN.test(text)) return 'bool';
    if (LONG_INTEGER.test(text)) {
      this.#isWide = true;
      const item = JSON_NUMBERS[rankOf(numberOf(text))] as FileColumn['item'];
      return item === 'f64' ? 'string' : item;
    }
    if (!FORMATTED.test(cell)) return 'string';
    this.#inDoubt ??= cell;
    return 'f64';
  }
}

/** The type that holds the cells of two others. */
export function widest(a: FileColumn['item'], b: FileColumn['item']): FileColumn['item'] {
  if (a === b || a === 'null' || b === 'null') return a === 'null' ? b : a;
  const ranks = [JSON_NUMBERS.indexOf(a), JSON_NUMBERS.indexOf(b)];
  return ranks.includes(-1) ? 'string' : (JSON_NUMBERS[Math.max(...ranks)] as FileColumn['item']);
}

/** Makes the function that gives a column's cells to its builder. `type` sees all that might change it. */
export function cellAdder(builder: ColumnBuilder, type: CellType): (cell: string) => void {
  const { field, source } = builder.plan;
  if (isExtra(field) && source.item !== 'null') return (cell) => builder.addText(cell, 'latin1');
  const addAny = (cell: string) => {
    type.add(cell);
    const text = plainOf(cell, type.notation);
    if (isExtra(field)) builder.addText(cell, 'latin1');
    else if (MISSING.has(text)) builder.addNull(0);
    else if (ANY_NUMBER.test(text)) builder.addNumber(numberOf(text));
    else if (BOOLEAN.test(text)) builder.addNumber(text.length === 4 ? 1 : 0);
    else builder.refuse(`has the text ${show(fromByteString(cell))}`, ', which is no number');
  };
  if (!JSON_NUMBERS.includes(source.item) || source.isWide) return addAny;
  const mayHavePoint = source.item === 'f64' && type.notation.decimal !== ',';
  return (cell) => {
    const value = plainNumberOf(cell, mayHavePoint);
    if (Number.isNaN(value)) addAny(cell);
    else builder.addValue(value);
  };
}
