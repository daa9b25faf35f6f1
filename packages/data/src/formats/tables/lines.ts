import type { TableFile, TableReader } from './reader.js';
import { linesOf } from './text.js';

/** Reads a text file as the column `text`, with a row for each line. Blank lines at its end are no rows. */
export function openLines(file: TableFile): TableReader {
  async function* rowsOf(): AsyncGenerator<string[]> {
    let blanks: string[] = [];
    for await (const lines of linesOf(file)) {
      const end = lines.findLastIndex((line) => line.trim() !== '') + 1;
      if (end > 0) yield blanks.concat(lines.slice(0, end));
      if (end > 0) blanks = [];
      for (const line of lines.slice(end)) blanks.push(line);
    }
  }
  return {
    async describe() {
      let rows = 0;
      for await (const lines of rowsOf()) rows += lines.length;
      return { columns: [{ name: 'text', item: 'string', shape: [] }], rows, isInferred: false, classes: [] };
    },

    async read(plans, build) {
      for (const builder of plans.map(build)) {
        for await (const lines of rowsOf()) {
          for (const line of lines) builder.addText(line);
          if (builder.isFull) await builder.flush();
        }
      }
    },
  };
}
