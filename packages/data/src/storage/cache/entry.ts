// An entry is a folder of plain files and a manifest of them. It gets its name once all of it is on the disk, and
// never changes after that. A key that is built again gets a new name, so the old entry stays whole for its readers.

import { randomBytes } from 'node:crypto';
import { lstat, open, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sum } from '../fields.js';

export interface Entry {
  name: string;
  bytes: number;
}

const ENTRY_NAME = /^[0-9a-f]{20}-(\d+)$/;
const MANIFEST = 'manifest.json';
const BLOCK_BYTES = 4096;

/** The newest entry of a key comes first. */
export function entriesAmong(names: readonly string[]): Entry[] {
  return [...names]
    .sort()
    .reverse()
    .flatMap((name) => {
      const [, bytes] = ENTRY_NAME.exec(name) ?? [];
      return bytes ? { name, bytes: Number(bytes) } : [];
    });
}

async function describeFiles(folder: string): Promise<{ name: string; size: number; mtimeMs: number }[]> {
  const names = (await readdir(folder)).filter((name) => name !== MANIFEST).sort();
  return Promise.all(
    names.map(async (name) => {
      const { size, mtimeMs } = await lstat(join(folder, name));
      return { name, size, mtimeMs };
    }),
  );
}

/** Writes a finished draft to the disk with its manifest, and returns the entry that it is to be. */
export async function seal(folder: string): Promise<Entry> {
  for (const name of await readdir(folder)) {
    await using file = await open(join(folder, name));
    await file.chmod(0o600);
    await file.sync();
  }
  const files = await describeFiles(folder);
  await using manifest = await open(join(folder, MANIFEST), 'wx', 0o600);
  await manifest.writeFile(JSON.stringify(files));
  await manifest.sync();
  const bytes = sum(files.map(({ size }) => size + BLOCK_BYTES)) + BLOCK_BYTES;
  const time = Date.now().toString(16).padStart(12, '0');
  return { name: `${time}${randomBytes(4).toString('hex')}-${bytes}`, bytes };
}

/** Throws if a file of the entry has been lost, cut or written to since it was sealed. */
export async function checkWhole(folder: string): Promise<void> {
  const manifest = await readFile(join(folder, MANIFEST), 'utf8');
  if (manifest !== JSON.stringify(await describeFiles(folder))) throw new Error('the entry is damaged');
}
