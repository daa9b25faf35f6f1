import { show } from '#support';
import type { ArrayHeader, Storage, StoredArray } from '../storage/storage.js';
import { type DataFile, mapArray, readAt } from './data-file.js';
import { wrongMagic } from './header.js';
import { isIdx, parseIdx } from './idx.js';
import { inflate, storeInflated } from './inflate.js';
import { isNpy, parseNpy } from './npy.js';
import { isZip, openNpz } from './npz.js';
import { isSafetensors, LENGTH_BYTES, parseSafetensors, safetensorsHeaderLength } from './safetensors.js';

export function isGzip(head: Buffer): boolean {
  return head.toString('hex', 0, 3) === '1f8b08';
}

/** Opens the array in a file of any supported format, which its content decides and not its name. */
export async function openArray(
  file: DataFile,
  tensor: string | undefined,
  storage: Storage,
): Promise<StoredArray> {
  const { head, handle, size } = file;
  if (isSafetensors(head)) {
    const json = await readAt(handle, LENGTH_BYTES, safetensorsHeaderLength(head, size));
    return mapArray(file, parseSafetensors(json, size, tensor), storage);
  }
  if (isZip(head)) return openNpz(file, tensor, storage);

  const parse = (start: Buffer, expected: string): ArrayHeader => {
    if (!isNpy(start) && !isIdx(start)) throw wrongMagic(start, expected);
    if (tensor !== undefined) throw new Error(`it holds one unnamed array, and no tensor ${show(tensor)}`);
    return isNpy(start) ? parseNpy(start) : parseIdx(start);
  };
  if (!isGzip(head)) return mapArray(file, parse(head, '.npy, .npz, safetensors or IDX'), storage);
  return storeInflated(inflate(file, 'gzip'), (start) => parse(start, 'gzipped .npy or IDX'), storage);
}
