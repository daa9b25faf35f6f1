import { fstatSync, writeFileSync } from 'node:fs';
import { access, constants, type FileHandle, open, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import type { Device } from 'gpu-streams';
import { printable } from '#support';

/** Runs a file operation, and words its failure in one line. */
export async function attempt<T>(action: string, path: string, operation: () => Promise<T>): Promise<T> {
  try {
    return await operation();
  } catch (cause) {
    const { errno = 0, message } = cause as NodeJS.ErrnoException;
    const reason = getSystemErrorMap().get(errno)?.[1] ?? message;
    throw new Error(`Cannot ${action} ${printable(path)}: ${reason}`, { cause });
  }
}

/** Opens a regular file for reading. */
export function openInput(path: string): Promise<FileHandle> {
  return attempt('scan', path, async () => {
    // Opening a pipe would wait for its writer, so look first.
    const stats = await stat(path);
    if (!stats.isFile()) throw new Error(stats.isDirectory() ? 'it is a folder' : 'it is not a regular file');
    return open(path);
  });
}

/** Whether `path` is one of `others`, by its name or through a link. */
export async function isOneOf(path: string, others: readonly string[]): Promise<boolean> {
  const identify = (file: string) =>
    stat(file, { bigint: true }).then(
      ({ dev, ino }) => `${dev}:${ino}`,
      () => resolve(file),
    );
  return (await Promise.all(others.map(identify))).includes(await identify(path));
}

/** Refuses, before long work, a trace path that cannot be written or would overwrite a file in use. */
export function checkTracePath(path: string, inUse: readonly string[], use: string): Promise<void> {
  return attempt('write the trace to', path, async () => {
    const existing = await stat(path).catch(() => undefined);
    await access(existing ? path : `${dirname(path)}/`, constants.W_OK);
    if (existing?.isDirectory()) throw new Error('it is a folder');
    if (await isOneOf(path, inUse)) throw new Error(`it is ${use}`);
  });
}

/** Starts a trace for the option `--trace`. The function that it gives saves it, and resolves with its path. */
export function traceTo(path: string | undefined, device: Device): () => Promise<string | undefined> {
  if (path === undefined) return async () => undefined;
  const recording = device.startTrace();
  return async () => {
    const trace = await recording.stop();
    await attempt('write the trace to', resolve(path), () => trace.save(path));
    return resolve(path);
  };
}

/** Writes to standard output. Unlike `console.log`, it fails unless all of the text was written. */
export function print(text: string): Promise<void> {
  return attempt('write to', 'standard output', async () => {
    // Node's stream for a file does not notice a write that a full disk cuts short.
    if (fstatSync(process.stdout.fd).isFile()) return writeFileSync(process.stdout.fd, text);
    await new Promise<void>((written, reject) => {
      process.stdout.once('error', reject).write(text, (error) => error || written());
    });
  });
}
