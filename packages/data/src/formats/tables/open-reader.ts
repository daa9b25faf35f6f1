import { wrongMagic } from '../header.js';
import { isGzip } from '../inflate.js';
import { identify } from '../signatures.js';
import type { TableFile, TableReader } from './reader.js';
import { notEncodedSo, textOf } from './text.js';

const FORMATS = 'Parquet, Arrow, CSV or JSON';

/** Tells a table's format by its content, and that of text also by its name. It loads only the libraries for that. */
export async function openReader(file: TableFile): Promise<TableReader> {
  const [, extension = ''] = /\.(\w+)(?:\.gz)?$/.exec(file.path.toString().toLowerCase()) ?? [];
  const isNamedCsv = /^(csv|tsv|tab)$/.test(extension);
  // An encrypted Parquet file starts with PARE.
  if (/^PAR[1E](?![ -~]{8})/.test(file.head.toString('latin1', 0, 12)) && !isNamedCsv)
    return (await import('./parquet.js')).openParquet(file);
  if (isArrow(file.head)) return (await import('./arrow.js')).openArrow(file);

  // No bytes are JSON Lines of no rows, but they are also what a failed download leaves of any format.
  const isNamedJson = /^(jsonl?|ndjson)$/.test(extension);
  const isText =
    [undefined, 'text'].includes(identify(file.head)) &&
    !file.head.toString('latin1', 0, 4).includes('PK\x03');
  if (!isText || /^(parquet|pq|arrows?|feather|ipc)$/.test(extension) || (file.size === 0 && !isNamedJson))
    throw wrongMagic(file.head, FORMATS);
  const start = await startOf(file);
  if (start.slice(0, 4).includes('\0'))
    throw isGzip(file.head) || file.dialect.encoding
      ? wrongMagic(file.head, FORMATS)
      : notEncodedSo('it is no UTF-8 text');
  const { separator } = file.dialect;
  if (extension === 'txt' && !separator) return (await import('./lines.js')).openLines(file);
  if (isNamedJson || (!isNamedCsv && !separator && /^\s*(?:[{[]|$)/.test(start)))
    return (await import('./json.js')).openJson(file, start);
  return (await import('./csv.js')).openCsv(file, start, extension);
}

/** Enough of the text for a header and some rows. */
async function startOf(file: TableFile): Promise<string> {
  let start = '';
  for await (const text of textOf(file)) {
    start += text;
    if (start.length >= 2 ** 18) break;
  }
  return start;
}

function isArrow(head: Buffer): boolean {
  if (head.length < 12) return false;
  if (head.toString('latin1', 0, 6) === 'ARROW1') return true;
  // A stream has a marker (since Arrow 0.15), a size, and then the small offset of its schema message's root.
  const at = head.readInt32LE(0) === -1 ? 4 : 0;
  const [size, root] = [head.readInt32LE(at), head.readInt32LE(at + 4)];
  return size > root && size % 4 === 0 && root >= 8 && root <= 32 && root % 4 === 0;
}
