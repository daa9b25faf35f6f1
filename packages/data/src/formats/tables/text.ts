import { inflate, isGzip } from '../inflate.js';
import { readBytes, type TableFile, withRemedy } from './reader.js';

/** Small enough for its rows to be collected by V8's young generation. */
const CHUNK_BYTES = 64 * 1024;

/** The text of a file, which may be gzipped, or of some of its bytes, in pieces. */
export async function* textOf(file: TableFile, start = 0, end = file.size): AsyncGenerator<string> {
  const { encoding = 'utf-8' } = file.dialect;
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: start > 0 });
  const chunks = () =>
    isGzip(file.head) ? inflate(file, 'gzip', 0, end, file.advance) : chunksOf(file, start, end);
  try {
    for await (const chunk of chunks()) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw notEncodedSo(`line ${await badLineOf(chunks(), encoding)} is not ${encoding.toUpperCase()}`);
  }
}

export function notEncodedSo(reason: string): Error {
  return withRemedy(
    reason,
    "Give its encoding, such as 'windows-1252' or 'utf-16le', in the option encoding",
    'encoding',
  );
}

function* chunksOf(file: TableFile, start: number, end: number): Generator<Buffer> {
  for (let at = start; at < end; at += CHUNK_BYTES) {
    file.advance(at - start);
    yield readBytes(file, 'its text', at, Math.min(CHUNK_BYTES, end - at));
  }
}

async function badLineOf(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  encoding: string,
): Promise<number> {
  const decoder = new TextDecoder(encoding);
  let line = 1;
  for await (const chunk of chunks) {
    const [good = '', bad] = decoder.decode(chunk, { stream: true }).split('\ufffd', 2);
    line += good.split('\n').length - 1;
    if (bad !== undefined) break;
  }
  return line;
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
