// Judges the type of a CSV column from its cells, and turns them into values.

import { show } from '#support';
import { isExtra } from '../../storage/fields.js';
import type { ColumnBuilder } from './column-builder.js';
import { numberOf } from './json-numbers.js';
import { rankOf } from './json-schema.js';
import { type FileColumn, JSON_NUMBERS } from './schema.js';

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

/** Exchanges the two marks, so that a point is no part of a number. */
const withPoint = (cell: string) => cell.replace(/[,.]/g, (mark) => (mark === ',' ? '.' : ','));

/** What has been seen in one column. */
export class CellType {
  #item: FileColumn['item'] = 'null';
  #isWide = false;
  #hasGaps = false;
  #isEmpty = true;
  /** The first cell that would be a number with a decimal comma. */
  #inDoubt: string | undefined;

  /** With `'?'`, a column of numbers with decimal commas is refused, since it may as well hold lists or thousands. */
  constructor(readonly decimal: '.' | ',' | '?') {}

  get isEmpty(): boolean {
    return this.#isEmpty;
  }

  add(cell: string): void {
    const item = this.#item;
    if (
      item === 'string' ||
      (item === 'i64' ? SHORT_INTEGER.test(cell) : item === 'f64' && this.decimal !== ',' && FLOAT.test(cell))
    )
      return;
    const text = cell.trim();
    this.#isEmpty &&= text === '';
    if (MISSING.has(text)) this.#hasGaps = true;
    else this.#item = widest(item, this.#itemOf(this.decimal === ',' ? withPoint(text) : text));
  }

  column(name: string, cell: number): FileColumn {
    const column = { name, item: this.#item, shape: [], cell, isWide: this.#isWide, hasGaps: this.#hasGaps };
    if (this.#inDoubt === undefined || this.#item === 'string') return column;
    const fault = `has cells such as ${show(this.#inDoubt)}, whose comma may be a decimal mark`;
    return {
      ...column,
      fault,
      remedy: ["Give decimal: ',' to read them as numbers, or '.' to keep them as text", 'decimal'],
    };
  }

  #itemOf(text: string): FileColumn['item'] {
    if (SHORT_INTEGER.test(text)) return 'i64';
    if (FLOAT.test(text)) return 'f64';
    if (BOOLEAN.test(text)) return 'bool';
    if (LONG_INTEGER.test(text)) {
      this.#isWide = true;
      const item = JSON_NUMBERS[rankOf(numberOf(text))] as FileColumn['item'];
      return item === 'f64' ? 'string' : item;
    }
    if (this.decimal !== '?' || !FLOAT.test(withPoint(text))) return 'string';
    this.#inDoubt ??= text;
    return 'f64';
  }
}

/** The type that holds the cells of two others. */
export function widest(a: FileColumn['item'], b: FileColumn['item']): FileColumn['item'] {
  if (a === b || a === 'null' || b === 'null') return a === 'null' ? b : a;
  const ranks = [JSON_NUMBERS.indexOf(a), JSON_NUMBERS.indexOf(b)];
  return ranks.includes(-1) ? 'string' : (JSON_NUMBERS[Math.max(...ranks)] as FileColumn['item']);
}

/** Makes the function that gives a column's cells to its builder. */
export function cellAdder(builder: ColumnBuilder, hasDecimalCommas: boolean): (cell: string) => void {
  const { field, source } = builder.plan;
  if (isExtra(field)) return (cell) => builder.addText(cell);
  const addAny = (cell: string) => {
    const text = hasDecimalCommas ? withPoint(cell.trim()) : cell.trim();
    if (MISSING.has(text)) builder.addNull(0);
    else if (ANY_NUMBER.test(text)) builder.addNumber(numberOf(text));
    else if (BOOLEAN.test(text)) builder.addNumber(text.length === 4 ? 1 : 0);
    else builder.refuse(`has the text ${show(cell)}`, ', which is no number');
  };
  if (!JSON_NUMBERS.includes(source.item) || source.isWide || hasDecimalCommas) return addAny;
  // Every cell is known to be a number or a gap, and `Number` makes a gap 0 or NaN.
  return (cell) => {
    const value = Number(cell);
    if (value || cell === '0') builder.addValue(value);
    else addAny(cell);
  };
}
