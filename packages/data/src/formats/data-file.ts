import { constants, type FileHandle, open } from 'node:fs/promises';
import { GpuError, messageOf } from '#support';
import { byteLengthOf } from '../storage/fields.js';
import type { ArrayHeader, Storage, StoredArray } from '../storage/storage.js';
import { checkPresent, HEAD_BYTES } from './header.js';

/** An open file, with its size and its first bytes. */
export interface DataFile {
  path: string;
  handle: FileHandle;
  size: number;
  head: Buffer;
}

/** Up to `length` bytes from `position` on. */
export async function readAt(handle: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

/** Maps an array in place. It must end by byte `end` of the file. */
export function mapArray(
  file: DataFile,
  header: ArrayHeader,
  storage: Storage,
  end = file.size,
): StoredArray {
  checkPresent('its values', header.offset + byteLengthOf(header), end);
  return { ...header, region: storage.map(file.handle.fd, file.size, file.path) };
}

/** Lends `use` an open file. Whatever goes wrong becomes a BAD_DATA error that names the file. */
export async function withDataFile<T>(path: string, use: (file: DataFile) => Promise<T> | T): Promise<T> {
  try {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    await using handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = await handle.stat();
    if (!stats.isFile()) throw new Error(stats.isDirectory() ? 'it is a folder' : 'it is not a regular file');
    return await use({ path, handle, size: stats.size, head: await readAt(handle, 0, HEAD_BYTES) });
  } catch (cause) {
    throw new GpuError('BAD_DATA', `Cannot read ${JSON.stringify(path)}: ${messageOf(cause)}`, {
      operation: 'openDataset',
      cause,
    });
  }
}
