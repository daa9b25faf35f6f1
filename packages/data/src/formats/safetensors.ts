import type { DType } from '#support';
import { isCount, isObject, show } from '#support';
import { byteLengthOf, describeField } from '../storage/fields.js';
import type { ArrayHeader } from '../storage/storage.js';
import { chooseTensor } from './choose.js';
import { checkHeader, checkPresent } from './header.js';

/** The JSON header follows its length, which takes this many bytes. */
export const LENGTH_BYTES = 8;

/** The format's own limit. */
const MAX_HEADER_BYTES = 100_000_000;

const DTYPES = new Map<unknown, DType>([
  ['BOOL', 'u8'],
  ...(['u8', 'i8', 'u16', 'i16', 'u32', 'i32', 'u64', 'i64', 'f16', 'bf16', 'f32', 'f64'] as const).map(
    (dtype) => [dtype.toUpperCase(), dtype] as const,
  ),
]);

interface Tensor {
  dtype: unknown;
  shape: number[];
  start: number;
  end: number;
}

/** The format has no magic number, but starts with a small 64-bit length and a JSON object. */
export function isSafetensors(head: Buffer): boolean {
  return head.toString('latin1', 4, LENGTH_BYTES + 1) === '\0\0\0\0{';
}

/** The length of the JSON header of a file of `size` bytes. */
export function safetensorsHeaderLength(head: Buffer, size: number): number {
  checkPresent('its header', LENGTH_BYTES, head.length);
  const length = head.readBigUInt64LE();
  if (length > MAX_HEADER_BYTES) {
    throw new Error(`its header of ${length} bytes is past the limit of ${MAX_HEADER_BYTES}`);
  }
  checkPresent('its header', LENGTH_BYTES + Number(length), size);
  return Number(length);
}

/** Finds a tensor in the JSON header of a file of `size` bytes. */
export function parseSafetensors(json: Buffer, size: number, name: string | undefined): ArrayHeader {
  const dataStart = LENGTH_BYTES + json.length;
  const tensors = new Map<string, Tensor>();
  for (const [key, entry] of Object.entries(parseObject(json))) {
    if (key === '__metadata__') continue;
    const tensor = parseTensor(key, entry);
    if (dataStart + tensor.end > size) checkPresent(`tensor ${show(key)}`, dataStart + tensor.end, size);
    tensors.set(key, tensor);
  }

  const { shape, start, end, ...tensor } = chooseTensor(tensors, name);
  const dtype = DTYPES.get(tensor.dtype);
  if (!dtype) throw new Error(`the dtype ${show(tensor.dtype)} is not supported`);
  const header = checkHeader({
    dtype,
    shape,
    bigEndian: false,
    columnMajor: false,
    offset: dataStart + start,
  });
  if (end - start !== byteLengthOf(header)) {
    throw new Error(`the offsets ${start} to ${end} do not fit a tensor of ${describeField(header)}`);
  }
  return header;
}

function parseObject(json: Buffer): object {
  try {
    return Object(JSON.parse(json.toString()));
  } catch (cause) {
    throw new Error('its header is not valid JSON', { cause });
  }
}

function parseTensor(name: string, entry: unknown): Tensor {
  if (isObject(entry) && Array.isArray(entry.shape) && Array.isArray(entry.data_offsets)) {
    const [start, end] = entry.data_offsets;
    if (isCount(start) && isCount(end) && entry.shape.every(isCount)) {
      return { dtype: entry.dtype, shape: entry.shape, start, end };
    }
  }
  throw new Error(`tensor ${show(name)} has no valid shape and offsets`);
}
