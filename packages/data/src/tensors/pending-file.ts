import { randomBytes } from 'node:crypto';
import { type FileHandle, open, realpath, rename, rm, stat } from 'node:fs/promises';
import { addon } from '#native';
import { GpuError, messageOf, whenDropped } from '#support';
import { type FilePath, showPath } from '../formats/paths.js';

const MAX_WRITE_BYTES = 2 ** 30;

/** The hidden files that have not been committed, each with the guard that removes it if this thread ends. */
const unfinished = new Map<Buffer, number>();

function remember(temporary: Buffer): void {
  unfinished.set(temporary, addon().guardPath(temporary));
}

function forget(temporary: Buffer): void {
  const guard = unfinished.get(temporary);
  if (guard !== undefined) addon().dismissGuard(guard);
  unfinished.delete(temporary);
}

async function discard(temporary: Buffer, handle: FileHandle): Promise<void> {
  if (!unfinished.has(temporary)) return;
  // What failed before matters more than a failure to tidy up.
  await handle.close().catch(() => {});
  await rm(temporary, { force: true }).catch(() => {});
  forget(temporary);
}

/**
 * A file that appears whole or not at all. It is written under a hidden name beside its path, and its header goes
 * in last, so that not even what a killed process leaves behind can be opened.
 */
export class PendingFile implements AsyncDisposable {
  readonly #path: FilePath;
  readonly #operation: string;
  readonly #target: Buffer;
  readonly #temporary: Buffer;
  readonly #handle: FileHandle;

  private constructor(
    path: FilePath,
    operation: string,
    target: Buffer,
    temporary: Buffer,
    handle: FileHandle,
  ) {
    this.#path = path;
    this.#operation = operation;
    this.#target = target;
    this.#temporary = temporary;
    this.#handle = handle;
    whenDropped(this, discard.bind(undefined, temporary, handle));
  }

  static create(path: FilePath, operation: string): Promise<PendingFile> {
    return writing(path, operation, async () => {
      const existing = await stat(path).catch(() => undefined);
      if (existing && !existing.isFile())
        throw new Error(existing.isDirectory() ? 'it is a folder' : 'it is not a regular file');
      // Renaming over a symbolic link would replace the link, and not its file.
      const target = existing ? await realpath(path, 'buffer') : absolute(Buffer.from(path));
      const folder = folderOf(target);
      const name = target.subarray(folder.length, folder.length + 128);
      const suffix = `.${randomBytes(6).toString('hex')}.partial`;
      const temporary = Buffer.concat([folder, '.', name, suffix].map((part) => Buffer.from(part)));
      remember(temporary);
      try {
        const handle = await open(temporary, 'wx', existing ? existing.mode & 0o777 : 0o666);
        return new PendingFile(path, operation, target, temporary, handle);
      } catch (error) {
        forget(temporary);
        throw error;
      }
    });
  }

  write(position: number, bytes: Uint8Array): Promise<void> {
    return writing(this.#path, this.#operation, () => this.#write(position, bytes));
  }

  /** Writes the header, makes the file `size` bytes long, and moves it to its path, with `suffix`, once it is on the disk. */
  commit(header: Uint8Array, size: number, suffix = ''): Promise<void> {
    return writing(this.#path, this.#operation, async () => {
      await this.#handle.truncate(size);
      await this.#write(0, header);
      await this.#handle.sync();
      await this.#handle.close();
      await rename(this.#temporary, Buffer.concat([this.#target, Buffer.from(suffix)]));
      forget(this.#temporary);
      await syncFolder(folderOf(this.#target));
    });
  }

  /** Removes the file unless it has been committed. */
  [Symbol.asyncDispose](): Promise<void> {
    return discard(this.#temporary, this.#handle);
  }

  async #write(position: number, bytes: Uint8Array): Promise<void> {
    for (let done = 0; done < bytes.length; ) {
      const part = bytes.subarray(done, done + MAX_WRITE_BYTES);
      done += (await this.#handle.write(part, 0, part.length, position + done)).bytesWritten;
    }
  }
}

/** The working directory may change before the file is done. */
function absolute(path: Buffer): Buffer {
  return path.indexOf('/') === 0 ? path : Buffer.concat([Buffer.from(`${process.cwd()}/`), path]);
}

function folderOf(path: Buffer): Buffer {
  return path.subarray(0, path.lastIndexOf('/') + 1);
}

/** Makes a rename outlast a loss of power, on the file systems that can. */
async function syncFolder(folder: Buffer): Promise<void> {
  try {
    await using handle = await open(folder);
    await handle.sync();
  } catch {
    // The file is whole and in its place either way.
  }
}

async function writing<T>(path: FilePath, operation: string, write: () => Promise<T>): Promise<T> {
  try {
    return await write();
  } catch (cause) {
    throw new GpuError('BAD_DATA', `Cannot write ${showPath(path)}: ${messageOf(cause)}`, {
      operation,
      cause,
    });
  }
}
