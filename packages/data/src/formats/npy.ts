import { type DType, dtypes, show } from '#support';
import type { Field } from '../storage/fields.js';
import type { ArrayHeader } from '../storage/storage.js';
import { checkHeader, checkPresent, HEAD_BYTES, wrongMagic } from './header.js';

const MAGIC = '\x93NUMPY';

const DTYPES = new Map<string, DType>([
  ['?', 'u8'],
  ['b1', 'u8'],
  ['u1', 'u8'],
  ['i1', 'i8'],
  ['u2', 'u16'],
  ['i2', 'i16'],
  ['u4', 'u32'],
  ['i4', 'i32'],
  ['u8', 'u64'],
  ['i8', 'i64'],
  ['f2', 'f16'],
  ['f4', 'f32'],
  ['f8', 'f64'],
]);

/**
 * NumPy itself lacks bfloat16 and FP8. ml_dtypes, and so JAX, saves them as these. An array that has been loaded
 * and saved again has lost even the `<`, and is then just bytes.
 */
const BFLOAT16 = ['<V2', 'bfloat16'];
const FOREIGN_DTYPES = new Map<string, DType>([
  ['V1', 'u8'],
  ['f1', 'u8'],
  ['V2', 'u16'],
]);

const REFUSED_KINDS: Record<string, string> = {
  O: 'object',
  S: 'string',
  U: 'string',
  c: 'complex',
  M: 'date',
  m: 'time',
};

export function isNpy(head: Buffer): boolean {
  return head.toString('latin1', 0, MAGIC.length) === MAGIC;
}

/** Parses the start of a NumPy file, of format version 1, 2 or 3. */
export function parseNpy(head: Buffer): ArrayHeader {
  if (!isNpy(head)) throw wrongMagic(head, '.npy');
  checkPresent('its header', 12, head.length);
  const version = head.readUInt8(6);
  if (version < 1 || version > 3) throw new Error(`.npy version ${version} is not supported`);
  const start = version === 1 ? 10 : 12;
  const offset = start + head.readUIntLE(8, start - 8);
  if (offset > HEAD_BYTES)
    throw new Error(`its header of ${offset} bytes is past the limit of ${HEAD_BYTES}`);
  checkPresent('its header', offset, head.length);

  const dictionary = head.toString('latin1', start, offset);
  return checkHeader({
    ...parseDescription(entry(dictionary, 'descr', /\[|'[^']*'|"[^"]*"/)),
    shape: parseShape(entry(dictionary, 'shape', /\([^)]*\)/)),
    columnMajor: entry(dictionary, 'fortran_order', /True|False/) === 'True',
    offset,
  });
}

/** A value's text in the header, which is a Python dictionary in whatever order and spacing its writer chose. */
function entry(dictionary: string, key: string, value: RegExp): string {
  const text = new RegExp(`['"]${key}['"]\\s*:\\s*u?(${value.source})`).exec(dictionary)?.[1];
  if (text === undefined) throw new Error(`its header has no valid '${key}'`);
  return text;
}

function parseDescription(
  literal: string,
): Pick<ArrayHeader, 'dtype' | 'bigEndian' | 'foreignDType' | 'isBoolean'> {
  if (literal === '[') throw new Error('a structured dtype is not supported; save each field as an array');
  const description = literal.slice(1, -1);
  const code = description.replace(/^[<>|=]/, '');
  const dtype = DTYPES.get(code);
  if (dtype) return { dtype, bigEndian: description.startsWith('>'), isBoolean: /^(\?|b1)$/.test(code) };
  if (BFLOAT16.includes(description)) return { dtype: 'bf16', bigEndian: false };
  const bits = FOREIGN_DTYPES.get(code);
  if (bits) return { dtype: bits, bigEndian: description.startsWith('>'), foreignDType: description };
  const kind = REFUSED_KINDS[code.charAt(0)];
  throw new Error(`the ${kind ? `${kind} ` : ''}dtype ${show(description)} is not supported`);
}

function parseShape(tuple: string): number[] {
  const sizes = tuple
    .slice(1, -1)
    .split(',')
    .map((size) => size.trim());
  if (sizes.at(-1) === '') sizes.pop();
  // Python 2 wrote long integers with an L.
  if (!sizes.every((size) => /^\d+L?$/.test(size))) throw new Error(`its shape ${show(tuple)} is not valid`);
  return sizes.map((size) => Number.parseInt(size, 10));
}

/** The header of a version 1 file with this array, little-endian and in C order. */
export function encodeNpyHeader({ dtype, shape }: Field): Buffer {
  const { bytes } = dtypes[dtype];
  const description = dtype === 'bf16' ? BFLOAT16[0] : `${bytes === 1 ? '|' : '<'}${dtype.charAt(0)}${bytes}`;
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  const dictionary = `{'descr': '${description}', 'fortran_order': False, 'shape': (${tuple}), }`;
  // NumPy pads the header so that the values start on a multiple of 64 bytes.
  const header = Buffer.alloc(Math.ceil((10 + dictionary.length + 1) / 64) * 64, ' ');
  header.write(`${MAGIC}\x01\0\0\0${dictionary}`, 'latin1');
  header.writeUInt16LE(header.length - 10, 8);
  header.write('\n', header.length - 1);
  return header;
}
