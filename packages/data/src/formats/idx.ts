import type { DType } from '#support';
import type { ArrayHeader } from '../storage/storage.js';
import { checkHeader, checkPresent, wrongMagic } from './header.js';

/** By the first three bytes of the file. */
const DTYPES = new Map<string, DType>([
  ['000008', 'u8'],
  ['000009', 'i8'],
  ['00000b', 'i16'],
  ['00000c', 'i32'],
  ['00000d', 'f32'],
  ['00000e', 'f64'],
]);

export function isIdx(head: Buffer): boolean {
  return DTYPES.has(head.toString('hex', 0, 3));
}

/** Parses the start of an IDX file, the format of MNIST. */
export function parseIdx(head: Buffer): ArrayHeader {
  const dtype = DTYPES.get(head.toString('hex', 0, 3));
  if (!dtype) throw wrongMagic(head, 'IDX');
  const axes = head[3] ?? 0;
  const offset = 4 + 4 * axes;
  checkPresent('its header', offset, head.length);
  const shape = Array.from({ length: axes }, (_, axis) => head.readUInt32BE(4 + 4 * axis));
  return checkHeader({ dtype, shape, bigEndian: true, columnMajor: false, offset });
}
