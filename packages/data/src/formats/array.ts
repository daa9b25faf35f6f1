import { show } from '#support';
import type { ArrayHeader, Storage, StoredArray } from '../storage/storage.js';
import { type Archive, openTensor } from './archive.js';
import { type DataFile, mapArray } from './data-file.js';
import { wrongMagic } from './header.js';
import { isIdx, parseIdx } from './idx.js';
import { inflate, inflatedSize, isGzip, storeInflated } from './inflate.js';
import { isNpy, parseNpy } from './npy.js';
import { isZip, openNpz } from './npz.js';
import { isSafetensors, openSafetensors } from './safetensors.js';

export function isArchive(head: Buffer): boolean {
  return isSafetensors(head) || isZip(head);
}

export function openArchive(file: DataFile): Promise<Archive> {
  return isZip(file.head) ? openNpz(file) : openSafetensors(file);
}

/** Parses a file of one array. `size` finds how many bytes it has, once decompressed. */
export type Parser = (head: Buffer, size: () => Promise<number>) => ArrayHeader | Promise<ArrayHeader>;

export const parseArray: Parser = (head) => {
  if (isNpy(head)) return parseNpy(head);
  if (isIdx(head)) return parseIdx(head);
  const advice = 'to read raw values or tokens, give a dtype and a window, as in { path, dtype, window }';
  throw wrongMagic(head, '.npy, .npz, safetensors or IDX', advice);
};

/** Opens the array in a file of any supported format, which its content decides and not its name. */
export async function openArray(
  file: DataFile,
  tensor: string | undefined,
  storage: Storage,
  parse: Parser,
): Promise<StoredArray> {
  if (isArchive(file.head)) return openTensor(await openArchive(file), tensor, storage);
  const parseUnnamed: Parser = async (head, size) => {
    if (isArchive(head) || isGzip(head)) throw new Error('it is a gzipped archive; decompress it first');
    const header = await parse(head, size);
    if (tensor !== undefined) throw new Error(`it holds one unnamed array, and no tensor ${show(tensor)}`);
    return header;
  };
  if (!isGzip(file.head))
    return mapArray(file, await parseUnnamed(file.head, async () => file.size), storage);
  let size: Promise<number> | undefined;
  const findSize = () => {
    size ??= inflatedSize(file, storage);
    return size;
  };
  return storeInflated(file, inflate(file, 'gzip'), (head) => parseUnnamed(head, findSize), storage);
}
