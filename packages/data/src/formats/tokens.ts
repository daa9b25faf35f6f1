import { type DType, dtypes } from '#support';
import type { Storage, StoredArray } from '../storage/storage.js';
import { isGzip, openArray } from './array.js';
import { type DataFile, mapArray } from './data-file.js';
import { isNpy } from './npy.js';

/** Opens a file as one run of little-endian tokens, from `offset` bytes in. */
export async function openTokens(
  file: DataFile,
  dtype: DType,
  offset: number | undefined,
  storage: Storage,
): Promise<StoredArray> {
  // Read as raw tokens, these would give garbage and no error.
  if (offset === undefined && (isNpy(file.head) || (isGzip(file.head) && file.path.endsWith('.gz')))) {
    return openArray(file, undefined, storage);
  }
  const start = offset ?? 0;
  if (start > file.size) throw new Error(`the offset ${start} is past the end at ${file.size}`);
  const { bytes } = dtypes[dtype];
  const length = (file.size - start) / bytes;
  if (!Number.isInteger(length)) {
    throw new Error(`its ${file.size - start} bytes do not divide into ${dtype} tokens of ${bytes} bytes`);
  }
  return mapArray(
    file,
    {
      dtype,
      shape: [length],
      bigEndian: false,
      columnMajor: false,
      offset: start,
    },
    storage,
  );
}
