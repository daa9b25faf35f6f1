import { isGzip } from '../inflate.js';
import { CellType, cellAdder } from './csv-cells.js';
import { headingOf, namesOf, titled } from './csv-header.js';
import { startOfPiece } from './csv-pieces.js';
import { isBlank, RowSplitter } from './csv-rows.js';
import { type TableFile, type TableReader, withRemedy } from './reader.js';
import type { FileColumn } from './schema.js';
import { byteStringsOf, fromByteString, toByteString } from './text.js';

/** How many cells a guess at the types rests on. */
const GUESSED_CELLS = 2 ** 16;

/** Reads CSV and its kin. It takes one pass to learn the types, unless it guesses them, and another for the values. */
export async function openCsv(file: TableFile, start: string, extension: string): Promise<TableReader> {
  const { dialect, piece } = file;
  const { syntax: written, skipped } = headingOf(start, extension, dialect);
  const syntax = { ...written, separator: toByteString(written.separator) };
  const hasHeader = dialect.header === undefined || dialect.header === true;
  const firstRow = await rowAfter(skipped);
  const names = firstRow ? namesOf(firstRow.map(fromByteString), dialect) : [];
  // Some people type a space after each separator.
  const isSpaced = hasHeader && names.length > 1 && firstRow?.slice(1).every((cell) => cell[0] === ' ');
  // Rows may end in any number of empty cells, so a header's own do not count.
  const fewest = names.findLastIndex((name) => name !== '') + 1;

  async function rowAfter(count: number): Promise<string[] | undefined> {
    const rows: string[][] = [];
    const splitter = new RowSplitter(syntax, (cells) => rows.push(cells));
    for await (const text of byteStringsOf(file)) {
      splitter.push(text);
      if (rows.length > count) return rows[count];
    }
    splitter.end();
    return rows[count];
  }

  /** Calls `visit` with each row of data, and yields after each chunk of them. */
  async function* visitRows(visit: (cells: string[]) => void): AsyncGenerator<void> {
    if (piece !== undefined && isGzip(file.head)) throw new Error('it cannot be read in pieces');
    const [from, to] =
      piece === undefined ? [] : [piece, piece + 1].map((i) => startOfPiece(file, i, syntax, names.length));
    let toSkip = piece ? 0 : skipped + Number(hasHeader);
    const latest: string[][] = [];
    let last: string[] = [];
    const splitter: RowSplitter = new RowSplitter(syntax, (row) => {
      if (toSkip-- > 0 || latest.push(row) <= (dialect.skipFooter ?? 0)) return;
      const cells = latest.shift() as string[];
      last = cells;
      if (
        cells.length !== names.length &&
        (cells.length < fewest || !cells.slice(names.length).every(isBlank))
      )
        throw uneven(splitter.line, cells.length);
      if (
        hasHeader &&
        fewest > 1 &&
        cells[1] === firstRow?.[1] &&
        cells.every((cell, i) => fromByteString(cell).trim() === names[i])
      )
        throw new Error(
          `line ${splitter.line} repeats the header, as in files that were joined; open those as a list`,
        );
      visit(isSpaced ? cells.map((cell) => cell.replace(/^ /, '')) : cells);
    });
    for await (const text of byteStringsOf(file, from, to)) yield splitter.push(text);
    yield splitter.end();
    if (dialect.skipFooter === undefined && (to ?? file.size) === file.size && isTotal(last))
      throw withRemedy(
        'its last row may be one of totals',
        'Give skipFooter: 1 to leave it out, or 0 to keep it',
        'skipFooter',
      );
  }

  function uneven(line: number, count: number): Error {
    const reason = `line ${line} has ${count} ${count === 1 ? 'cell' : 'cells'}, but its first row has ${names.length}`;
    const remedy =
      'Quote cells that hold the separator, or give the option separator, or skipRows for a title above the header';
    return withRemedy(reason, remedy, 'separator');
  }

  /** pandas writes its index with no name. Any other column that has values and no name is the mark of a title. */
  function columnOf(type: CellType, cell: number): FileColumn | [] {
    const name = names[cell] as string;
    if (name === '' && type.isEmpty) return [];
    if (name === '' && cell > 0 && dialect.skipRows === undefined)
      throw titled(`its first row gives column ${cell + 1} no name`);
    return type.column(name || `Unnamed: ${cell}`, cell);
  }

  return {
    async describe() {
      const types = names.map(() => new CellType(dialect));
      let rows = 0;
      const add = (cells: string[]) => {
        rows++;
        for (let i = 0; i < types.length; i++) (types[i] as CellType).add(cells[i] ?? '');
      };
      for await (const _ of visitRows(add)) if (file.isGuessing && rows * names.length > GUESSED_CELLS) break;
      return { columns: types.flatMap(columnOf), rows, isInferred: false, classes: [] };
    },

    async read(plans, build) {
      const columns = plans.map(build).map((builder) => {
        const { source } = builder.plan;
        const type = new CellType(dialect, source);
        return { builder, source, type, cell: source.cell as number, add: cellAdder(builder, type) };
      });
      const nameless = [...names.keys()].filter(
        (cell) => names[cell] === '' && !columns.some((column) => column.cell === cell),
      );
      const add = (cells: string[]) => {
        for (const { cell, add } of columns) add(cells[cell] ?? '');
        if (file.isGuessing && nameless.some((cell) => cell > 0 && !isBlank(cells[cell] ?? '')))
          throw misjudged();
      };
      for await (const _ of visitRows(add))
        for (const { builder } of columns) if (builder.isFull) await builder.flush();
      const essenceOf = ({ item, isWide, hasGaps, fault }: FileColumn) =>
        `${[item, isWide, item === 'i64' && hasGaps, fault]}`;
      if (
        file.isGuessing &&
        columns.some(({ type, source, cell }) => essenceOf(type.column('', cell)) !== essenceOf(source))
      )
        throw misjudged();
    },
  };
}

function isTotal(cells: readonly string[]): boolean {
  const [first = '', ...rest] = cells.filter((cell) => !isBlank(cell));
  return (
    /^(grand )?totals?:?$/i.test(first.trim()) &&
    rest.length > 0 &&
    rest.every((cell) => /^[-\d., ]+$/.test(cell))
  );
}

const misjudged = () => new Error('its first rows do not show its types');
