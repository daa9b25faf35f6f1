import { isGzip } from '../inflate.js';
import { CellType, cellAdder } from './csv-cells.js';
import { headingOf, namesOf, titled } from './csv-header.js';
import { startOfPiece } from './csv-pieces.js';
import { isBlank, RowSplitter } from './csv-rows.js';
import { type TableFile, type TableReader, withRemedy } from './reader.js';
import type { FileColumn } from './schema.js';
import { textOf } from './text.js';

/** Reads CSV and its kin. It takes one pass to learn the types and another for the values. */
export async function openCsv(file: TableFile, start: string, extension: string): Promise<TableReader> {
  const { dialect, piece } = file;
  const { syntax, skipped } = headingOf(start, extension, dialect);
  const hasHeader = dialect.header === undefined || dialect.header === true;
  const firstRow = await rowAfter(skipped);
  const names = firstRow ? namesOf(firstRow, dialect) : [];
  // Rows may end in any number of empty cells, so a header's own do not count.
  const fewest = names.findLastIndex((name) => name !== '') + 1;

  async function rowAfter(count: number): Promise<string[] | undefined> {
    const rows: string[][] = [];
    const splitter = new RowSplitter(syntax, (cells) => rows.push(cells));
    for await (const text of textOf(file)) {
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
    const splitter: RowSplitter = new RowSplitter(syntax, (cells) => {
      if (toSkip-- > 0) return;
      if (
        cells.length !== names.length &&
        (cells.length < fewest || !cells.slice(names.length).every(isBlank))
      )
        throw uneven(splitter.line, cells.length);
      if (
        hasHeader &&
        fewest > 1 &&
        cells[1] === firstRow?.[1] &&
        cells.every((cell, i) => cell.trim() === names[i])
      )
        throw new Error(
          `line ${splitter.line} repeats the header, as in files that were joined; open those as a list`,
        );
      visit(cells);
    });
    for await (const text of textOf(file, from, to)) yield splitter.push(text);
    yield splitter.end();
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
      const types = names.map(() => new CellType(dialect.decimal ?? (syntax.separator === ';' ? '?' : '.')));
      let rows = 0;
      const add = (cells: string[]) => {
        rows++;
        for (let i = 0; i < types.length; i++) (types[i] as CellType).add(cells[i] ?? '');
      };
      for await (const _ of visitRows(add));
      return { columns: types.flatMap(columnOf), rows, isInferred: false, classes: [] };
    },

    async read(plans, build) {
      const builders = plans.map(build);
      const columns = builders.map((builder) => ({
        cell: builder.plan.source.cell as number,
        add: cellAdder(builder, dialect.decimal === ','),
      }));
      const add = (cells: string[]) => {
        for (const { cell, add } of columns) add(cells[cell] ?? '');
      };
      for await (const _ of visitRows(add))
        for (const builder of builders) if (builder.isFull) await builder.flush();
    },
  };
}
