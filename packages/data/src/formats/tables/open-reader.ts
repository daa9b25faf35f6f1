import { openArrow } from './arrow.js';
import { isArrow } from './arrow-messages.js';
import { openJsonLines } from './json-lines.js';
import { isParquet, openParquet } from './parquet.js';
import type { TableFile, TableReader } from './reader.js';

/** Tells a table's format by its content. */
export function openReader(file: TableFile): TableReader {
  if (isParquet(file.head)) return openParquet(file);
  if (isArrow(file.head)) return openArrow(file);
  // No bytes are JSON Lines of no rows, but they are also what a failed download leaves of any format.
  if (file.size === 0 && !/\.(jsonl?|ndjson)$/i.test(file.path.toString())) throw new Error('it is empty');
  return openJsonLines(file);
}
