import { type DType, dtypes, isCount, isObject, MAX_AXES, show } from '#support';
import { byteLengthOf, describeField, type Field } from '../storage/fields.js';
import type { ArrayHeader } from '../storage/storage.js';
import type { Archive } from './archive.js';
import { type DataFile, mapArray, openDataFile, readAt } from './data-file.js';
import { checkHeader, checkPresent } from './header.js';
import { forEachMember, parsePiece } from './json-members.js';

/** The JSON header follows its length, which takes this many bytes. */
const LENGTH_BYTES = 8;

/** The format's own limit. */
export const MAX_HEADER_BYTES = 100_000_000;

export const METADATA = '__metadata__';

const DTYPES = new Map<unknown, DType>([
  ['BOOL', 'u8'],
  ...(Object.keys(dtypes) as DType[]).map((dtype) => [dtype.toUpperCase(), dtype] as const),
]);

/** An entry of the header. Its bytes count from the start of the data. */
export interface Tensor {
  dtype: string;
  shape: number[];
  start: number;
  end: number;
}

/** The format has no magic number, but starts with a small 64-bit length and a JSON object. */
export function isSafetensors(head: Buffer): boolean {
  const start = head.toString('latin1', 4, LENGTH_BYTES + 2);
  return start.startsWith('\0\0\0\0{') && /^[\s"}]?$/.test(start.slice(5));
}

async function readHeader(file: DataFile): Promise<{ tensors: Map<string, Tensor>; dataStart: number }> {
  const length = Number(file.head.readBigUInt64LE());
  if (length > MAX_HEADER_BYTES)
    throw new Error(`its header of ${length} bytes is past the limit of ${MAX_HEADER_BYTES}`);
  const dataStart = LENGTH_BYTES + length;
  checkPresent('its header', dataStart, file.size);

  const tensors = new Map<string, Tensor>();
  await forEachMember(await readAt(file.handle, LENGTH_BYTES, length), 'its header', (name, value) => {
    if (name === METADATA) return;
    const tensor = parseTensor(name, parsePiece(value, 'its header'));
    const end = dataStart + tensor.end;
    if (end > file.size) checkPresent(`tensor ${show(name)}`, end, file.size);
    if (tensors.has(name)) throw new Error(`it has two tensors named ${show(name)}`);
    tensors.set(name, tensor);
  });
  return { tensors, dataStart };
}

/** What a file holds and where, for a reader of its own. */
export async function listSafetensors(path: string): ReturnType<typeof readHeader> {
  await using file = await openDataFile(path);
  if (!isSafetensors(file.head)) throw new Error('it is not a safetensors file');
  return await readHeader(file);
}

export async function openSafetensors(file: DataFile): Promise<Archive> {
  const { tensors, dataStart } = await readHeader(file);
  return {
    names: [...tensors.keys()],
    isCompressed: false,
    has: (name) => tensors.has(name),
    open: async (name, storage) => mapArray(file, headerOf(tensors.get(name) as Tensor, dataStart), storage),
  };
}

function parseTensor(name: string, entry: unknown): Tensor {
  if (isObject(entry) && Array.isArray(entry.shape) && Array.isArray(entry.data_offsets)) {
    const [start, end] = entry.data_offsets;
    const { dtype, shape } = entry;
    if (shape.length > MAX_AXES)
      throw new Error(`tensor ${show(name)} has ${shape.length} axes, past the limit of ${MAX_AXES}`);
    if (isCount(start) && isCount(end) && shape.every(isCount))
      return { dtype: typeof dtype === 'string' ? dtype : show(dtype), shape, start, end };
  }
  throw new Error(`tensor ${show(name)} has no valid shape and offsets`);
}

function headerOf({ dtype: name, shape, start, end }: Tensor, dataStart: number): ArrayHeader {
  const isFloat8 = name.startsWith('F8_');
  const dtype = isFloat8 ? 'u8' : DTYPES.get(name);
  if (!dtype) throw new Error(`the dtype ${show(name)} is not supported`);
  const header = checkHeader({
    dtype,
    shape,
    bigEndian: false,
    columnMajor: false,
    offset: dataStart + start,
  });
  if (end - start !== byteLengthOf(header))
    throw new Error(`the offsets ${start} to ${end} do not fit a tensor of ${describeField(header)}`);
  return isFloat8 ? { ...header, foreignDType: name } : { ...header, isBoolean: name === 'BOOL' };
}

/** The bytes before the data of a file with these tensors, and where in the file each tensor goes. */
export function planSafetensors<T extends Field & { storedAs?: string | undefined }>(
  tensors: readonly (readonly [string, T])[],
  metadata: Readonly<Record<string, string>> | undefined,
): { header: Buffer; places: { tensor: T; position: number }[] } {
  // The format allows no gaps, so it is this order that aligns every tensor.
  const widestFirst = tensors.toSorted(([, a], [, b]) => dtypes[b.dtype].bytes - dtypes[a.dtype].bytes);
  let end = 0;
  const entries = widestFirst.map(([name, tensor]) => {
    const start = end;
    end += byteLengthOf(tensor);
    const entry = {
      dtype: tensor.storedAs ?? tensor.dtype.toUpperCase(),
      shape: tensor.shape,
      data_offsets: [start, end],
    };
    return { name, tensor, start, entry };
  });
  const json = Buffer.from(
    JSON.stringify({
      [METADATA]: metadata,
      ...Object.fromEntries(entries.map(({ name, entry }) => [name, entry])),
    }),
  );
  if (json.length > MAX_HEADER_BYTES)
    throw new RangeError(`The header takes ${json.length} bytes, past the limit of ${MAX_HEADER_BYTES}`);
  const header = Buffer.alloc(LENGTH_BYTES + Math.ceil(json.length / 8) * 8, ' ');
  header.writeBigUInt64LE(BigInt(header.length - LENGTH_BYTES));
  json.copy(header, LENGTH_BYTES);
  return {
    header,
    places: entries.map(({ tensor, start }) => ({ tensor, position: header.length + start })),
  };
}
