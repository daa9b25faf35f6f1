// Turns the text of a JSON file into objects, a row at a time.

import { messageOf } from '#support';
import type { Rewrite } from './json-numbers.js';
import type { TableFile } from './reader.js';
import { MAX_NESTING } from './schema.js';
import { linesOf, MAX_ROW_LENGTH, textOf } from './text.js';

/** A parsed row takes up to 30 times the memory of its text, so its parts are limited too. */
const MAX_VALUES = 2 ** 24;
const MAX_CONTAINERS = 2 ** 21;

export type Row = Record<string, unknown>;
/** A row is a line of JSON Lines, or a record of an array. */
export type Unit = 'line' | 'record';

/** Calls `visit` with each row and its place, counted from 1, and yields after each chunk of them. */
export async function* visitRows(
  file: TableFile,
  unit: Unit,
  rewrite: Rewrite,
  visit: (row: Row, place: number) => void,
): AsyncGenerator<void> {
  let place = 0;
  const name = () => `${unit} ${place + 1}`;
  const parse = (text: string, original: string): Row => {
    try {
      return JSON.parse(text);
    } catch (cause) {
      // The error should quote the file's own text.
      if (text !== original) parse(original, original);
      const advice = unit === 'line' ? '; each row must be one line' : '';
      throw new Error(`${name()} is not valid JSON (${messageOf(cause)})${advice}`, { cause });
    }
  };
  for await (const texts of unit === 'line' ? checkedLines(file, name) : recordsOf(file)) {
    for (const untrimmed of texts) {
      // This also drops a byte order mark, which joined files have in their middle.
      const text = untrimmed.trim();
      if (text !== '' && text[0] !== '{') throw new Error(`${name()} is not a JSON object`);
      if (text !== '') visit(parse(rewrite(text), text), place + 1);
      place++;
    }
    yield;
  }
}

export function tooDeep(row: string): Error {
  return new Error(`${row} has nesting past the limit of ${MAX_NESTING} levels`);
}

/** A line within one chunk is too short to take much memory. */
function checkedLines(file: TableFile, name: () => string): AsyncGenerator<string[]> {
  let scanner = new Scanner(name);
  return linesOf(file, (part, isFirst) => {
    if (isFirst) scanner = new Scanner(name);
    for (let at = 0; at >= 0; ) at = scanner.scan(part, at);
  });
}

/** The text of each record of an array. */
async function* recordsOf(file: TableFile): AsyncGenerator<string[]> {
  const visible = /\S/g;
  /** The characters that may come next, outside a record. */
  let expected = '[';
  let count = 0;
  let open: { scanner: Scanner; text: string } | undefined;
  for await (const text of textOf(file)) {
    const records: string[] = [];
    for (let at = 0; at < text.length; ) {
      if (open) {
        const end = open.scanner.scan(text, at);
        open.text += text.slice(at, end < 0 ? undefined : end);
        if (open.text.length > MAX_ROW_LENGTH)
          throw new Error(`it has a record past the limit of ${MAX_ROW_LENGTH} characters`);
        if (end < 0) break;
        records.push(open.text);
        [open, at, expected] = [undefined, end, ',]'];
      }
      visible.lastIndex = at;
      const { 0: next, index = text.length } = visible.exec(text) ?? {};
      if (next === undefined) break;
      if (!expected.includes(next))
        throw new Error(
          expected
            ? 'it is an array, but not of objects with commas between them'
            : 'more text follows the end of its array',
        );
      if (next === '{') {
        count++;
        open = { scanner: new Scanner(() => `record ${count}`), text: '' };
      } else expected = next === '[' ? '{]' : next === ',' ? '{' : '';
      at = open ? index : index + 1;
    }
    yield records;
  }
  if (expected !== '') throw new Error('it is truncated: its array does not end');
}

const [QUOTE, COMMA, COLON, BACKSLASH] = [0x22, 0x2c, 0x3a, 0x5c];
/** A square bracket differs from a curly one only in the bit 0x20. */
const [OPENING, CLOSING] = [0x7b, 0x7d];

/** Follows the brackets of one row as its text arrives, and refuses it as soon as it passes a limit. */
class Scanner {
  #depth = 0;
  #values = 0;
  #containers = 0;
  #isInString = false;
  #isEscaped = false;

  constructor(readonly name: () => string) {}

  /** Gives the index after the row's last bracket, or -1 if that is yet to come. */
  scan(text: string, from: number): number {
    for (let at = from; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (this.#isInString) {
        this.#isInString = this.#isEscaped || code !== QUOTE;
        this.#isEscaped = !this.#isEscaped && code === BACKSLASH;
      } else if (code === QUOTE) this.#isInString = true;
      else if (code === COMMA) this.#values++;
      else if (code === COLON) this.#containers++;
      else if ((code | 0x20) === OPENING) {
        this.#containers++;
        if (++this.#depth > MAX_NESTING) throw tooDeep(this.name());
      } else if ((code | 0x20) === CLOSING && --this.#depth === 0) return at + 1;
    }
    if (this.#values > MAX_VALUES || this.#containers > MAX_CONTAINERS)
      throw new Error(
        `${this.name()} is past the limit of ${MAX_VALUES} values, or of ${MAX_CONTAINERS} lists, objects and keys`,
      );
    return -1;
  }
}
