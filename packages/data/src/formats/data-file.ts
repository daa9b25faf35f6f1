import { constants, type FileHandle, open } from 'node:fs/promises';
import { GpuError } from 'gpu-streams';
import { messageOf } from '../arguments.js';
import { HEAD_BYTES } from './header.js';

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
