import { MAX_AXES, show } from '#support';
import { byteLengthOf } from '../storage/fields.js';
import type { ArrayHeader } from '../storage/storage.js';

/** How much of a file's start the .npy and IDX parsers are given, and so the limit on their headers. */
export const HEAD_BYTES = 64 * 1024;

/** Refuses a shape that has no rows to deliver, or whose size cannot be counted exactly. */
export function checkHeader(header: ArrayHeader): ArrayHeader {
  const { dtype, shape } = header;
  if (shape.length === 0) throw new Error('it holds a single value, not rows');
  if (shape.length > MAX_AXES) throw new Error(`it has ${shape.length} axes, past the limit of ${MAX_AXES}`);
  if (!Number.isSafeInteger(byteLengthOf({ dtype, shape: shape.map((size) => size || 1) }))) {
    throw new Error(`its shape ${show(shape)} is impossibly large`);
  }
  return header;
}

/** Refuses `what` if it would end past the bytes that there are. */
export function checkPresent(what: string, end: number, size: number): void {
  if (end > size)
    throw new Error(`it is truncated: ${what} should end at byte ${end}, past the end at ${size}`);
}

/** The error for bytes that are in none of the expected formats. */
export function wrongMagic(head: Buffer, expected: string): Error {
  if (head.length === 0) return new Error('it is empty');
  const start = head.toString('latin1', 0, 24);
  const found = /^\W*<(!doctype|html|head|body)/i.test(start)
    ? 'it is an HTML page, which starts'
    : 'it starts';
  return new Error(`wrong magic number for ${expected}: ${found} with ${show(start)}`);
}
