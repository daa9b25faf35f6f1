import {
  checkDType,
  checkInteger,
  checkKeys,
  checkString,
  type DType,
  dtypes,
  isObject,
  show,
  wrongType,
} from '#support';
import { openArray, parseArray } from '../../formats/array.js';
import { type DataFile, namingFile, openDataFile } from '../../formats/data-file.js';
import { type FilePath, showPath } from '../../formats/paths.js';
import { openTokens } from '../../formats/tokens.js';
import { type Layout, rowsOf, storedRows } from '../../storage/column.js';
import { describeField, elementCount } from '../../storage/fields.js';
import type { Storage, StoredArray } from '../../storage/storage.js';
import type { DatasetFile } from '../dataset.js';
import { checkHostArray } from '../host-array.js';
import { expandPaths, isPaths } from '../path-lists.js';
import type { FieldSource, FileSource, MemorySource, TokenSource } from './field-source.js';

/** A field's rows, and where they are from, in words. */
export interface OpenField {
  /** For windows: which of a file's tokens the first has, and how far apart they start. */
  tokens?: { start: number; end: number; stride: number };
  layout: Layout;
  origin: string;
  files?: DatasetFile[];
}

const FILE_KEYS = ['path', 'tensor', 'dtype', 'as', 'window', 'stride', 'offset'];

/** Checks and opens the source of the field called `name`. */
export function openField(name: string, source: FieldSource, storage: Storage): Promise<OpenField> {
  if (isPaths(source)) return openFiles(name, { path: source }, storage);
  if (isObject(source as unknown) && !ArrayBuffer.isView(source)) {
    if ('data' in source) return openMemory(name, source, storage);
    if ('window' in source && source.window !== undefined) return openWindows(name, source, storage);
    if ('path' in source) return openFiles(name, source, storage);
  }
  throw wrongType(name, 'a path, a list of paths, { path, ... } or { data, shape }', source);
}

function optional<T>(
  name: string,
  value: unknown,
  check: (name: string, value: unknown) => T,
): T | undefined {
  return value === undefined ? undefined : check(name, value);
}

async function openFiles(name: string, source: FileSource, storage: Storage): Promise<OpenField> {
  checkKeys(name, source, FILE_KEYS);
  const stray = ['stride', 'offset'].find((key) => Reflect.get(source, key) !== undefined);
  if (stray) throw new TypeError(`${name}.${stray} is for raw files, which also need a dtype and a window`);
  const tensor = optional(`${name}.tensor`, source.tensor, checkString);
  const dtype = optional(`${name}.dtype`, source.dtype, checkDType);
  return openShards(name, source, async (file) => {
    const array = expectDType(await openArray(file, tensor, storage, parseArray), dtype);
    if (array.shape.length === 0) throw new Error('it holds a single value, not rows');
    return rowsOf(await storage.toRowMajor(array));
  });
}

async function openWindows(name: string, source: TokenSource, storage: Storage): Promise<OpenField> {
  checkKeys(name, source, FILE_KEYS);
  const dtype = checkDType(`${name}.dtype`, source.dtype);
  const window = checkInteger(`${name}.window`, source.window, 1, 2 ** 40);
  const stride = checkInteger(`${name}.stride`, source.stride ?? window, 1, 2 ** 40);
  const offset = optional(`${name}.offset`, source.offset, (name, value) => checkInteger(name, value, 0));
  const tensor = optional(`${name}.tensor`, source.tensor, checkString);
  if (tensor !== undefined && offset !== undefined)
    throw new TypeError(`${name}.offset takes the file as raw tokens, so it does not go with a tensor`);
  const field = await openShards(name, source, async (file) => {
    const found = await openTokens(file, { dtype, tensor, offset }, storage);
    const tokens = await storage.toRowMajor(expectDType(found, dtype));
    const windows = Math.max(0, Math.floor((elementCount(tokens.shape) - window) / stride) + 1);
    const layout = rowsOf({ ...tokens, shape: [windows, window] });
    const segments = layout.segments.map((segment) => ({ ...segment, stride: stride * dtypes[dtype].bytes }));
    return { ...layout, segments };
  });
  const start = (offset ?? 0) / dtypes[dtype].bytes;
  return { ...field, tokens: { start, end: start + window, stride } };
}

async function openMemory(name: string, source: MemorySource, storage: Storage): Promise<OpenField> {
  checkKeys(name, source, ['data', 'shape', 'dtype', 'as']);
  const { data, dtype, shape } = checkHostArray(name, source);
  if (shape.length === 0) throw new RangeError(`Expected ${name}.shape to be [samples, ...], but got []`);
  const as = optional(`${name}.as`, source.as, checkDType);
  const region = await storage.copy(data, `the array of ${show(name)}`);
  const layout = rowsOf({ dtype, shape, region, offset: 0, bigEndian: false, columnMajor: false });
  return { layout: { ...layout, dtype: as ?? dtype }, origin: 'in memory' };
}

/** Joins the layouts of a field's files end to end. With `as`, their dtypes may differ. */
async function openShards(
  name: string,
  source: FileSource,
  open: (file: DataFile) => Promise<Layout>,
): Promise<OpenField> {
  const as = optional(`${name}.as`, source.as, checkDType);
  const paths = await expandPaths(`${name}.path`, source.path);
  const firstPath = showPath(paths[0] as FilePath);
  const shards: Layout[] = [];
  for (const path of paths) {
    await namingFile(path, 'openDataset', async () => {
      await using file = await openDataFile(path);
      const found = await open(file);
      const shard = { ...found, dtype: as ?? found.dtype };
      const [first = shard] = shards;
      if (shard.dtype !== first.dtype || shard.shape.join() !== first.shape.join())
        throw new Error(
          `its samples are ${describeField(shard)}, but those of ${firstPath} are ${describeField(first)}`,
        );
      shards.push(shard);
    });
  }
  return {
    layout: { ...(shards[0] as Layout), segments: shards.flatMap(({ segments }) => segments) },
    files: shards.map((shard, i) => ({ path: `${paths[i]}`, rows: storedRows(shard), field: name })),
    origin: paths.length > 1 ? `${firstPath} and ${paths.length - 1} more` : firstPath,
  };
}

/** The array as the dtype that the user says it holds. */
function expectDType(array: StoredArray, dtype: DType | undefined): StoredArray {
  // NumPy has no bfloat16, so people save its bits as integers.
  if (dtype === 'bf16' && (array.dtype === 'u16' || array.dtype === 'i16')) return { ...array, dtype };
  if (array.foreignDType !== undefined && dtype !== array.dtype) {
    const choices = array.dtype === 'u16' ? "'bf16' or 'u16'" : `'${array.dtype}'`;
    throw new Error(
      `the dtype ${show(array.foreignDType)} is not supported; dtype: ${choices} reads its bits`,
    );
  }
  if (dtype && dtype !== array.dtype)
    throw new Error(`it holds ${array.dtype}, not ${dtype}; as: '${dtype}' would convert it`);
  return array;
}
