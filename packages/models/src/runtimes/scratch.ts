import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { addon } from '#native';

/** Calls `use` with a new private folder, which is removed if that fails, or if the process exits meanwhile. */
export async function withScratchFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = resolve(tmpdir(), `gpu-streams-model-${randomUUID()}`);
  const guard = addon().guardPath(Buffer.from(folder));
  try {
    await mkdir(folder, { mode: 0o700 });
    return await use(folder);
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw error;
  } finally {
    addon().dismissGuard(guard);
  }
}
