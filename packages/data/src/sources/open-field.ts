import { fileURLToPath } from 'node:url';
import {
  checkChoice,
  checkDType,
  checkInteger,
  checkKeys,
  checkShape,
  type DType,
  dtypes,
  isObject,
  show,
  wrongType,
} from '#support';
import { openArray } from '../formats/array.js';
import { type DataFile, withDataFile } from '../formats/data-file.js';
import { openTokens } from '../formats/tokens.js';
import type { Layout } from '../storage/column.js';
import { byteLengthOf, describeField, dtypesOf, elementCount } from '../storage/fields.js';
import type { Storage, StoredArray } from '../storage/storage.js';
import type { FieldSource, FileSource, MemorySource, TokenSource } from './field-source.js';

/** Checks and opens the source of the field called `name`. */
export function openLayout(name: string, source: FieldSource, storage: Storage): Promise<Layout> {
  if (typeof source === 'string' || source instanceof URL || Array.isArray(source)) {
    return openFiles(name, { path: source }, storage);
  }
  if (isObject(source as unknown) && !ArrayBuffer.isView(source)) {
    if ('data' in source) return openMemory(name, source, storage);
    if ('window' in source) return openWindows(name, source, storage);
    if ('path' in source) return openFiles(name, source, storage);
  }
  throw wrongType(name, 'a path, a list of paths, { path, ... } or { data, shape }', source);
}

async function openFiles(name: string, source: FileSource, storage: Storage): Promise<Layout> {
  checkKeys(name, source, ['path', 'tensor', 'dtype', 'window']);
  const { tensor } = source;
  if (tensor !== undefined && typeof tensor !== 'string')
    throw wrongType(`${name}.tensor`, 'a string', tensor);
  const dtype = source.dtype === undefined ? undefined : checkDType(`${name}.dtype`, source.dtype);
  return openShards(name, source, async (file) =>
    rowsOf(await storage.toRowMajor(expectDType(await openArray(file, tensor, storage), dtype))),
  );
}

async function openWindows(name: string, source: TokenSource, storage: Storage): Promise<Layout> {
  checkKeys(name, source, ['path', 'dtype', 'window', 'stride', 'offset']);
  const dtype = checkDType(`${name}.dtype`, source.dtype);
  const window = checkInteger(`${name}.window`, source.window, 1, 2 ** 40);
  const stride = checkInteger(`${name}.stride`, source.stride ?? window, 1, 2 ** 40);
  const offset = source.offset === undefined ? undefined : checkInteger(`${name}.offset`, source.offset, 0);
  return openShards(name, source, async (file) => {
    const tokens = await storage.toRowMajor(
      expectDType(await openTokens(file, dtype, offset, storage), dtype),
    );
    const windows = Math.max(0, Math.floor((elementCount(tokens.shape) - window) / stride) + 1);
    return { ...rowsOf({ ...tokens, shape: [windows, window] }), stride: stride * dtypes[dtype].bytes };
  });
}

async function openMemory(name: string, source: MemorySource, storage: Storage): Promise<Layout> {
  checkKeys(name, source, ['data', 'shape', 'dtype']);
  const { data } = source;
  const possible = dtypesOf(data);
  if (possible.length === 0) throw wrongType(`${name}.data`, 'a typed array', data);
  const dtype = checkChoice(`${name}.dtype`, source.dtype ?? possible[0], possible);
  const shape = checkShape(`${name}.shape`, source.shape ?? [data.length]);
  if (shape.length === 0 || elementCount(shape) !== data.length) {
    throw new RangeError(
      `Expected ${name}.shape to be [samples, ...] for ${data.length} values, but got ${show(shape)}`,
    );
  }
  return rowsOf({
    dtype,
    shape,
    region: await storage.copy(data),
    offset: 0,
    bigEndian: false,
    columnMajor: false,
  });
}

/** Joins the layouts of a field's files end to end. */
async function openShards(
  name: string,
  source: FileSource,
  open: (file: DataFile) => Promise<Layout>,
): Promise<Layout> {
  const [firstPath, ...paths] = [source.path].flat().map((path) => {
    if (path instanceof URL) return fileURLToPath(path);
    if (typeof path !== 'string') throw wrongType(`${name}.path`, 'a path or a list of paths', path);
    return path;
  });
  if (firstPath === undefined) throw new RangeError(`The list of paths for ${name} is empty`);
  const layout = await withDataFile(firstPath, open);
  for (const path of paths) {
    await withDataFile(path, async (file) => {
      const shard = await open(file);
      if (shard.dtype !== layout.dtype || shard.shape.join() !== layout.shape.join()) {
        const first = `those of ${JSON.stringify(firstPath)} are ${describeField(layout)}`;
        throw new Error(`its samples are ${describeField(shard)}, but ${first}`);
      }
      layout.segments.push(...shard.segments);
    });
  }
  return layout;
}

function expectDType(array: StoredArray, dtype: DType | undefined): StoredArray {
  if (dtype && dtype !== array.dtype) throw new Error(`it holds ${array.dtype}, not ${dtype}`);
  return array;
}

function rowsOf({ dtype, shape: [rows = 0, ...shape], region, offset, bigEndian }: StoredArray): Layout {
  const { bytes } = dtypes[dtype];
  const swapBytes = bigEndian && bytes > 1 ? bytes : 0;
  return {
    dtype,
    shape,
    stride: byteLengthOf({ dtype, shape }),
    segments: [{ region, offset, rows, swapBytes }],
  };
}
