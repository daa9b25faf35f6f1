import { isUtf8 } from 'node:buffer';
import { inflate, isGzip } from '../inflate.js';
import { readBytes, type TableFile, withRemedy } from './reader.js';

/** Small enough for its rows to be collected by V8's young generation. */
const CHUNK_BYTES = 64 * 1024;

/** The text of a file, which may be gzipped, in pieces. */
export async function* textOf(file: TableFile): AsyncGenerator<string> {
  const decoder = new TextDecoder(file.dialect.encoding, { fatal: true });
  try {
    for await (const chunk of contentOf(file)) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw await badlyEncoded(file);
  }
}

/** UTF-8 with a character for each byte. V8 searches such strings three times as fast, and they are stored by a copy. */
export const toByteString = (text: string): string => Buffer.from(text).toString('latin1');
export const fromByteString = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();

/** The same text as byte strings. Of a plain UTF-8 file, it can give a part. */
export async function* byteStringsOf(file: TableFile, start = 0, end = file.size): AsyncGenerator<string> {
  if ((file.dialect.encoding ?? 'utf-8') !== 'utf-8' || isGzip(file.head)) {
    for await (const text of textOf(file)) yield toByteString(text);
    return;
  }
  for (let at = start || (file.head.toString('hex', 0, 3) === 'efbbbf' ? 3 : 0); at < end; ) {
    file.advance(at - start);
    const bytes = readBytes(file, 'its text', at, Math.min(CHUNK_BYTES, end - at));
    // The last character may be cut in two, so it is left for the next chunk.
    const length = at + bytes.length === end ? bytes.length : bytes.findLastIndex((byte) => byte >> 6 !== 2);
    if (length <= 0 || !isUtf8(bytes.subarray(0, length))) throw await badlyEncoded(file);
    yield bytes.toString('latin1', 0, length);
    at += length;
  }
}

export function notEncodedSo(reason: string): Error {
  return withRemedy(
    reason,
    "Give its encoding, such as 'windows-1252' or 'utf-16le', in the option encoding",
    'encoding',
  );
}

async function* contentOf(file: TableFile): AsyncGenerator<Buffer> {
  if (isGzip(file.head)) return yield* inflate(file, 'gzip', 0, file.size, file.advance);
  for (let at = 0; at < file.size; at += CHUNK_BYTES) {
    file.advance(at);
    yield readBytes(file, 'its text', at, Math.min(CHUNK_BYTES, file.size - at));
  }
}

/** The error that names the first line with a bad character. */
async function badlyEncoded(file: TableFile): Promise<Error> {
  const decoder = new TextDecoder(file.dialect.encoding);
  let line = 1;
  for await (const chunk of contentOf(file)) {
    const [good = '', bad] = decoder.decode(chunk, { stream: true }).split('\ufffd', 2);
    line += good.split('\n').length - 1;
    if (bad !== undefined) break;
  }
  return notEncodedSo(`line ${line} is not ${decoder.encoding.toUpperCase()}`);
}

/** The most characters of one row. */
export const MAX_ROW_LENGTH = 2 ** 28;

/** A file's lines, some at a time. `onPart` sees each part of a line that spans chunks, before that line is whole. */
export async function* linesOf(
  file: TableFile,
  onPart?: (part: string, isFirst: boolean) => void,
): AsyncGenerator<string[]> {
  let rest = '';
  let isAfterReturn = false;
  for await (const chunk of textOf(file)) {
    const text: string = isAfterReturn && chunk[0] === '\n' ? chunk.slice(1) : chunk;
    if (chunk !== '') isAfterReturn = text.endsWith('\r');
    const lines = text.split(text.includes('\r') ? /\r\n?|\n/ : '\n');
    const part = lines.pop() as string;
    if (lines.length > 0) {
      lines[0] = rest + lines[0];
      rest = '';
      yield lines;
    }
    onPart?.(part, rest === '');
    rest += part;
    if (rest.length > MAX_ROW_LENGTH)
      throw new Error(`it has a line past the limit of ${MAX_ROW_LENGTH} characters`);
  }
  if (rest !== '') yield [rest];
}
