import { MAX_AXES, show } from '#support';
import { byteLengthOf } from '../storage/fields.js';
import type { ArrayHeader } from '../storage/storage.js';
import { identify } from './signatures.js';

/** How much of a file's start the .npy and IDX parsers are given, and so the limit on their headers. */
export const HEAD_BYTES = 64 * 1024;

/** Refuses a shape whose size cannot be counted exactly. */
export function checkHeader(header: ArrayHeader): ArrayHeader {
  const { dtype, shape } = header;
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

/** The error for bytes that are in none of the expected formats. `advice` is for those of no known format. */
export function wrongMagic(head: Buffer, expected: string, advice?: string): Error {
  if (head.length === 0) return new Error('it is empty');
  const kind = identify(head);
  const found = `${kind ? `it is ${kind}, which` : 'it'} starts with ${show(head.toString('latin1', 0, 24))}`;
  const isAdvised = advice && (!kind || kind === 'text');
  return new Error(`wrong magic number for ${expected}: ${found}${isAdvised ? `; ${advice}` : ''}`);
}
