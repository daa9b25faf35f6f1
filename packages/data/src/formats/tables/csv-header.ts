// Works out, from the start of a CSV file, how it is written and what its columns are called. It refuses what is ambiguous.

import { show } from '#support';
import { isNumber } from './csv-cells.js';
import { isBlank, RowSplitter, type Syntax } from './csv-rows.js';
import { type Dialect, withRemedy } from './reader.js';

const SEPARATORS = [',', '\t', ';', '|'];
const SAMPLED_ROWS = 50;
/** A line that tells Excel the separator. */
const EXCEL_HINT = /^"?sep=(.)"?[\r\n]/;

export interface Heading {
  syntax: Syntax;
  /** How many rows, blank ones not counted, lie above the header. */
  skipped: number;
}

/** `start` may end inside a row. */
export function headingOf(start: string, extension: string, dialect: Dialect): Heading {
  const hinted = EXCEL_HINT.exec(start)?.[1];
  const skipped = (dialect.skipRows ?? 0) + (hinted ? 1 : 0);
  const newline = /^[^\r\n]*\r+(?![\r\n])/.test(start.replace(/"[^"\t,;]*"/g, '')) ? '\r' : '\n';
  const syntaxWith = (separator: string): Syntax => ({ separator, newline, quotes: dialect.quotes ?? true });
  const given = dialect.separator ?? hinted;
  if (given) return { syntax: syntaxWith(given), skipped };

  const usual = extension === 'csv' ? ',' : /^t(sv|ab)$/.test(extension) ? '\t' : undefined;
  const samples = SEPARATORS.map((separator) => ({
    separator,
    widths: widthsOf(start, syntaxWith(separator), skipped),
  }));
  const splitting = samples.filter(({ widths: [header = 0] }) => header > 1);
  const even = splitting.filter(({ widths }) => widths.every((width) => width === widths[0]));
  // Text and decimals have commas far more often than tabs, so only other rivals are in doubt.
  const chosen =
    even.length > 1 && usual === '\t' ? even.filter(({ separator }) => separator === usual) : even;
  if (chosen.length > 1)
    throw withRemedy(
      `its cells may be separated by ${chosen.map(({ separator }) => show(separator)).join(' or by ')}`,
      'Give the option separator',
      'separator',
    );
  if (chosen.length === 0 && dialect.skipRows === undefined) {
    for (const { separator, widths } of samples) {
      const titles = widths.indexOf(widths.at(-1) ?? 0);
      const isTable =
        titles > 0 &&
        widths.length - titles > 1 &&
        widths.slice(titles).every((width) => width > (widths[0] as number) && width === widths[titles]);
      if (isTable)
        throw titled(
          `its first ${titles === 1 ? 'row has' : `${titles} rows have`} fewer cells than the rest, which ${show(separator)} separates`,
          titles,
        );
    }
  }
  const likeliest = chosen[0] ?? splitting.find(({ separator }) => separator === usual) ?? splitting[0];
  return { syntax: syntaxWith(likeliest?.separator ?? usual ?? ','), skipped };
}

/** How many cells the first rows have. A row that cannot be parsed has none. */
function widthsOf(start: string, syntax: Syntax, skipped: number): number[] {
  const widths: number[] = [];
  try {
    new RowSplitter(syntax, (cells) => widths.push(cells.length)).push(
      start.includes(syntax.newline) ? start : start + syntax.newline,
    );
  } catch {
    widths.push(0);
  }
  return widths.slice(skipped, skipped + SAMPLED_ROWS);
}

export function titled(reason: string, rows = 1): Error {
  return withRemedy(
    reason,
    `If a title stands above the header, give skipRows: ${rows}, or as many rows as it has that are not blank`,
    'skipRows',
  );
}

/** The names of the columns, given the first row after the skipped ones. One that has none gets ''. */
export function namesOf(cells: readonly string[], { header }: Dialect): string[] {
  if (Array.isArray(header)) return header;
  if (header === false) return cells.map((_, i) => `${i}`);
  const names = cells.map((cell) => cell.trim());
  const named = names.filter((name) => !isBlank(name));
  // pandas numbers the columns that have no names.
  if (header === undefined && named.every(isNumber) && named.some((name, i) => name !== `${i}`))
    throw withRemedy(
      'its first row has only numbers, so it may have no header',
      'Give the option header: true, false or the names',
      'header',
    );
  return names;
}
