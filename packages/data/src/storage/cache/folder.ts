import { lstat, mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { defaultCacheFolder, expectation, GpuError, isObject, messageOf, show } from '#support';

const DEFAULT_MAX_GIB = 64;

/** The cache cannot be used, through no fault of the files that were to be opened. */
export class CacheError extends GpuError {
  constructor(operation: string, cause: unknown) {
    super(
      'BAD_DATA',
      `Cannot write to the cache in ${show(defaultCacheFolder())}: ${messageOf(cause)}. ` +
        'Set GPU_STREAMS_CACHE_DIR to a folder of your own on a disk with room',
      { operation, cause },
    );
  }
}

/** Makes the folder of this user's entries, and refuses one that anybody else could read or change. */
export async function privateFolder(): Promise<string> {
  const parent = defaultCacheFolder();
  if (!parent) throw new Error('HOME is not set');
  const user = process.geteuid?.();
  const folder = resolve(parent, `data-${user}`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const stats = await lstat(folder);
  if (!stats.isDirectory()) throw new Error(`${show(folder)} is a symbolic link`);
  if (stats.uid !== user) throw new Error(`${show(folder)} belongs to another user`);
  if (stats.mode & 0o077) throw new Error(`${show(folder)} is open to other users, and must have mode 700`);
  return folder;
}

export function maxCacheBytes(): number {
  const text = process.env.GPU_STREAMS_DATA_CACHE_GIB?.trim();
  const gibibytes = text ? Number(text) : DEFAULT_MAX_GIB;
  if (gibibytes >= 0) return gibibytes * 2 ** 30;
  throw new RangeError(expectation('GPU_STREAMS_DATA_CACHE_GIB', 'a number of at least 0', text));
}

/**
 * The innermost of an error and its causes that tells of a disk that takes no more. It goes by the message, since an
 * error from another thread has lost its code. Node has no name for EDQUOT, which is 122.
 */
export function diskFailureIn(error: unknown): unknown {
  if (!isObject(error)) return undefined;
  const isFull = /\b(ENOSPC|EDQUOT|EFBIG|EROFS|system error -122): /.test(messageOf(error));
  return diskFailureIn(error.cause) ?? (isFull ? error : undefined);
}
