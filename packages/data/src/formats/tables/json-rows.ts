// Turns the bytes of a JSON Lines file into objects.

import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { messageOf } from '#support';
import { wrongMagic } from '../header.js';
import { inflate, isGzip } from '../inflate.js';
import { readBytes, type TableFile } from './reader.js';

const CHUNK_BYTES = 256 * 1024;
const MAX_LINE_BYTES = 256 * 1024 * 1024;
const [LF, CR] = [0x0a, 0x0d];

/**
 * `JSON.parse` rounds long integers, cannot tell 1.0 from 1, and refuses the NaN and Infinity that Python writes.
 * Each such number is first replaced by an object that has its text under this key.
 */
const LITERAL = randomUUID();
const LONG = String.raw`[1-9]\d{15,}(?:\.\d+)?|NaN|Inf(?:inity)?`;
const WHOLE_FLOAT = String.raw`(?:0|[1-9]\d*)(?:\.0+|(?:\.\d+)?[eE]\+?\d+)`;

/** Which numbers keep their text. */
export interface Literals {
  /** Rules most lines out quickly. */
  hint: RegExp;
  /** Matches those numbers, and strings, so that none is looked for inside one. */
  token: RegExp;
}

function literals(numbers: string): Literals {
  return {
    hint: new RegExp(String.raw`[:,[]\s*-?(?:${numbers})(?![\w.])`),
    token: new RegExp(String.raw`"[^"\\]*(?:\\.[^"\\]*)*"?|(?<![\w.+-])-?(?:${numbers})(?![\w.])`, 'g'),
  };
}

export const FOR_VALUES = literals(LONG);
export const FOR_TYPES = literals(`${LONG}|${WHOLE_FLOAT}`);

/** The text of the number that an object stands for, if it does. */
export function literalOf(object: Record<string, unknown>): string | undefined {
  return object[LITERAL] as string | undefined;
}

/** A long integer is a bigint, even if it is written as a float. */
export function numberOf(literal: string): number | bigint {
  const [, digits] = /^(-?\d{16,})(?:\.0+)?$/.exec(literal) ?? [];
  return digits ? BigInt(digits) : Number(literal.replace(/Inf$/, 'Infinity'));
}

/** Calls `visit` with each row and the number of its line, and yields after each chunk of them. */
export async function* visitRows(
  file: TableFile,
  { hint, token }: Literals,
  visit: (row: Record<string, unknown>, line: number) => void,
): AsyncGenerator<void> {
  const mark = (text: string) => (text[0] === '"' ? text : `{"${LITERAL}":"${text}"}`);
  let line = 0;
  for await (const bytes of wholeLines(file)) {
    if (!isUtf8(bytes)) {
      const index = linesOf(bytes.toString('latin1')).findIndex(
        (text) => !isUtf8(Buffer.from(text, 'latin1')),
      );
      throw new Error(`line ${line + index + 1} is not UTF-8`);
    }
    for (const untrimmed of linesOf(bytes.toString())) {
      line++;
      // This also drops a byte order mark, which joined files have in their middle.
      const text = untrimmed.trim();
      if (text === '') continue;
      if (text[0] !== '{') throw new Error(`line ${line} is not a JSON object`);
      visit(parse(hint.test(text) ? text.replace(token, mark) : text, text, line), line);
    }
    yield;
  }
}

function parse(marked: string, text: string, line: number): Record<string, unknown> {
  try {
    return JSON.parse(marked);
  } catch (cause) {
    // The error should quote the file's own text.
    if (marked !== text) parse(text, text, line);
    throw new Error(`line ${line} is not valid JSON (${messageOf(cause)}); each row must be one line`, {
      cause,
    });
  }
}

function linesOf(text: string): string[] {
  const lines = text.includes('\r') ? text.split(/\r\n?|\n/) : text.split('\n');
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

/** The file's text, in pieces that end where lines do. */
async function* wholeLines(file: TableFile): AsyncGenerator<Buffer> {
  let rest: Buffer[] | undefined;
  let restBytes = 0;
  for await (const chunk of isGzip(file.head)
    ? inflate(file, 'gzip', 0, file.size, file.advance)
    : chunksOf(file)) {
    if (!rest) checkStart(chunk);
    rest ??= [];
    // A CR at the very end may have its LF in the next chunk.
    const end = chunk.lastIndexOf(LF) + 1 || chunk.subarray(0, -1).lastIndexOf(CR) + 1;
    if (end > 0) {
      yield Buffer.concat([...rest, chunk.subarray(0, end)]);
      [rest, restBytes] = [[], 0];
    }
    rest.push(chunk.subarray(end));
    restBytes += chunk.length - end;
    if (restBytes > MAX_LINE_BYTES)
      throw new Error(`it has a line past the limit of ${MAX_LINE_BYTES} bytes`);
  }
  yield Buffer.concat(rest ?? []);
}

function* chunksOf(file: TableFile): Generator<Buffer> {
  for (let at = 0; at < file.size; at += CHUNK_BYTES) {
    file.advance(at);
    yield readBytes(file, 'its text', at, Math.min(CHUNK_BYTES, file.size - at));
  }
}

function checkStart(head: Buffer): void {
  const [first = '{'] = head.toString('utf8', 0, 1024).trim();
  if (first === '[') throw new Error('it is a JSON array, but JSON Lines has one object on each line');
  if (/^(fffe|feff|7b00|007b)/.test(head.toString('hex', 0, 2)))
    throw new Error('it is UTF-16 or UTF-32 text, but JSON Lines must be saved as UTF-8');
  if (first !== '{')
    throw wrongMagic(
      head,
      'Parquet, Arrow or JSON Lines',
      'CSV and other formats must first be saved as one of these',
    );
}
