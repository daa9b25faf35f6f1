// A large CSV file is read in pieces, side by side. Where a row starts can only be guessed, since a quoted cell may hold
// line breaks. But a wrong guess leaves the piece before it inside quotes, and that piece is then refused.

import { RowSplitter, type Syntax } from './csv-rows.js';
import { readBytes, type TableFile } from './reader.js';
import { PIECE_BYTES } from './schema.js';

const SEARCHED_BYTES = 2 ** 20;
const TRIED_BYTES = 2 ** 16;
const MAX_TRIES = 256;

/** Where a piece starts: at the first line after its share of the bytes from which rows of this width follow. */
export function startOfPiece(file: TableFile, piece: number, syntax: Syntax, width: number): number {
  const first = Math.min(piece * PIECE_BYTES, file.size);
  if (first === 0 || first === file.size) return first;
  const text = readBytes(file, 'its text', first, Math.min(SEARCHED_BYTES, file.size - first)).toString(
    'latin1',
  );
  for (let tries = 0, at = text.indexOf(syntax.newline) + 1; at > 0 && tries < MAX_TRIES; tries++) {
    if (hasWidth(text.slice(at, at + TRIED_BYTES), syntax, width)) return first + at;
    at = text.indexOf(syntax.newline, at) + 1;
  }
  throw new Error('no row starts where a piece should');
}

function hasWidth(text: string, syntax: Syntax, width: number): boolean {
  let fits = true;
  try {
    new RowSplitter(syntax, (cells) => {
      fits &&= cells.length === width;
    }).push(text);
    return fits;
  } catch {
    return false;
  }
}
