import type { TableFile, TableReader } from './reader.js';

/** Tells a table's format by its content, and loads only the libraries for that. */
export async function openReader(file: TableFile): Promise<TableReader> {
  // An encrypted Parquet file starts with PARE.
  if (/^PAR[1E]/.test(file.head.toString('latin1', 0, 4)))
    return (await import('./parquet.js')).openParquet(file);
  if (isArrow(file.head)) return (await import('./arrow.js')).openArrow(file);
  // No bytes are JSON Lines of no rows, but they are also what a failed download leaves of any format.
  if (file.size === 0 && !/\.(jsonl?|ndjson)$/i.test(file.path.toString())) throw new Error('it is empty');
  return (await import('./json-lines.js')).openJsonLines(file);
}

function isArrow(head: Buffer): boolean {
  if (head.length < 12) return false;
  if (head.toString('latin1', 0, 6) === 'ARROW1') return true;
  // A stream has a marker (since Arrow 0.15), a size, and then the small offset of its schema message's root.
  const at = head.readInt32LE(0) === -1 ? 4 : 0;
  const [size, root] = [head.readInt32LE(at), head.readInt32LE(at + 4)];
  return size > root && size % 4 === 0 && root >= 8 && root <= 32 && root % 4 === 0;
}
