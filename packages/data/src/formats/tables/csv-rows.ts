// Splits CSV text into rows of cells.

import Papa from 'papaparse';
import { withRemedy } from './reader.js';
import { MAX_COLUMNS } from './schema.js';

/** The most bytes of one row. */
const MAX_ROW_LENGTH = 2 ** 26;

export interface Syntax {
  separator: string;
  /** With LF, a CR before it is dropped, so that a file may mix the two endings. */
  newline: '\n' | '\r';
  quotes: boolean;
}

/** Gives `visit` each row that is not blank, as the text arrives. */
export class RowSplitter {
  readonly #parser: Papa.Parser;
  readonly #newline: string;
  readonly #widthOf: (text: string) => number;
  /** The text that is being parsed, where its current row starts, and the number of its first line. */
  #text = '';
  #start = 0;
  #firstLine = 1;
  /** An unfinished row is parsed again only when it has doubled. */
  #awaited = 0;

  constructor({ separator, newline, quotes }: Syntax, visit: (cells: string[]) => void) {
    const step = ({ data, errors, meta }: Papa.ParseStepResult<string[][]>) => {
      const cells = data[0] as string[];
      const last = cells.length - 1;
      if (errors.length > 0) throw this.#badQuotes(errors[0]?.code);
      if (cells.length > MAX_COLUMNS) throw this.#tooWide();
      if (
        cells[last]?.endsWith('\r') &&
        this.#text.endsWith('\r\n', meta.cursor) &&
        !this.#endsInQuotedReturn(meta.cursor)
      )
        cells[last] = cells[last].slice(0, -1);
      // pandas writes a missing value in a lone column as "".
      if (!cells.every(isBlank) || (last === 0 && this.#text[this.#start] === '"')) visit(cells);
      this.#start = meta.cursor;
    };
    this.#newline = newline;
    this.#parser = new Papa.Parser({ delimiter: separator, newline, fastMode: !quotes, step });
    this.#widthOf = (text) =>
      new Papa.Parser({ delimiter: separator, newline, fastMode: !quotes }).parse(text, 0, false).data[0]
        .length;
  }

  /** The number of the line on which the current row starts. */
  get line(): number {
    let line = this.#firstLine;
    for (
      let at = this.#text.indexOf(this.#newline);
      at >= 0 && at < this.#start;
      at = this.#text.indexOf(this.#newline, at + 1)
    )
      line++;
    return line;
  }

  push(text: string): void {
    this.#text += text;
    if (this.#text.length < this.#awaited) return;
    this.#parse(true);
    this.#awaited = Math.min(2 * this.#text.length, MAX_ROW_LENGTH + 1);
    if (this.#text.length > MAX_ROW_LENGTH)
      throw new Error(
        `the row at line ${this.line} is past the limit of ${MAX_ROW_LENGTH} bytes, or has a quote that is never closed`,
      );
    if (this.#text.length > MAX_COLUMNS && this.#widthOf(this.#text) > MAX_COLUMNS) throw this.#tooWide();
  }

  end(): void {
    this.#text += this.#newline;
    this.#parse(false);
  }

  #parse(isUnfinished: boolean): void {
    this.#parser.parse(this.#text, 0, isUnfinished);
    this.#firstLine = this.line;
    this.#text = this.#text.slice(this.#start);
    this.#start = 0;
  }

  #endsInQuotedReturn(end: number): boolean {
    return this.#text.endsWith('\r"\r\n', end);
  }

  #tooWide(): Error {
    return new Error(`line ${this.line} has cells past the limit of ${MAX_COLUMNS}`);
  }

  #badQuotes(code: string | undefined): Error {
    const what = code === 'MissingQuotes' ? 'a quote that is never closed' : 'text after a closing quote';
    return withRemedy(
      `the row at line ${this.line} has ${what}`,
      'If its quotes are ordinary characters, give quotes: false',
      'quotes',
    );
  }
}

export function isBlank(cell: string): boolean {
  return cell === '' || (!(cell.charCodeAt(0) > 32 && cell.charCodeAt(0) < 127) && cell.trim() === '');
}
