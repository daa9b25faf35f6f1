import type { Stats } from 'node:fs';
import { constants, type FileHandle, open, realpath, stat } from 'node:fs/promises';
import type { Region } from '#native';
import { GpuError, inContext, isGpuError } from '#support';
import { byteLengthOf } from '../storage/fields.js';
import type { ArrayHeader, Storage, StoredArray } from '../storage/storage.js';
import { checkPresent, HEAD_BYTES } from './header.js';
import { type FilePath, showPath } from './paths.js';

/** An open file, with its size and its first bytes. */
export interface DataFile extends AsyncDisposable {
  path: FilePath;
  handle: FileHandle;
  stats: Stats;
  size: number;
  head: Buffer;
}

/** Up to `length` bytes from `position` on. */
export async function readAt(handle: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

/** Maps an array in place. It must end by byte `end` of the file. */
export async function mapArray(
  file: DataFile,
  header: ArrayHeader,
  storage: Storage,
  end = file.size,
): Promise<StoredArray> {
  const bytes = byteLengthOf(header);
  checkPresent('its values', header.offset + bytes, end);
  return { ...header, region: await mapPart(file, header.offset, bytes, storage), offset: 0 };
}

/** Maps some bytes of a user's file, and has `storage` watch for the file being written in place. */
export async function mapPart(
  file: DataFile,
  start: number,
  bytes: number,
  storage: Storage,
): Promise<Region> {
  const { path, stats } = file;
  const name = showPath(path);
  const region = await storage.map(file.handle.fd, start, bytes, name);
  if (storage.watches.has(name)) return region;
  const real = await realpath(path, { encoding: 'buffer' });
  storage.watches.set(name, checkUnchanged.bind(undefined, real, name, stats));
  return region;
}

/** A file that has been removed or replaced is still whole in its mapping. */
async function checkUnchanged(path: Buffer, name: string, opened: Stats): Promise<void> {
  const now = await stat(path).catch(() => undefined);
  if (now?.ino !== opened.ino || now.dev !== opened.dev || now.mtimeMs === opened.mtimeMs) return;
  const change = now.size < opened.size ? 'shrunk' : 'been written to';
  const remedy = 'Open it again, and replace an open file by a rename';
  throw new GpuError('BAD_DATA', `${name} has ${change} since it was opened`, { remedy });
}

/** Runs `read`. Whatever goes wrong becomes a BAD_DATA error that names the file. */
export async function namingFile<T>(path: FilePath, operation: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (cause) {
    if (isGpuError(cause, 'BAD_DATA') && cause.message.includes(showPath(path))) throw cause;
    throw inContext('BAD_DATA', `Cannot read ${showPath(path)}`, cause, operation);
  }
}

export async function openDataFile(path: FilePath): Promise<DataFile> {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = await handle.stat();
    if (!stats.isFile()) throw new Error(stats.isDirectory() ? 'it is a folder' : 'it is not a regular file');
    const head = await readAt(handle, 0, Math.min(HEAD_BYTES, stats.size));
    return { path, handle, stats, size: stats.size, head, [Symbol.asyncDispose]: () => handle.close() };
  } catch (error) {
    await handle.close();
    throw error;
  }
}
