import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const SCRIPT = fileURLToPath(new URL('../../peers/make_pictures.py', import.meta.url));
const BUILD = fileURLToPath(new URL('../../build/', import.meta.url));

/** The same JPEGs twice. Picture `i` is named by that number, and its label is `i % 16`. */
export interface Pictures {
  count: number;
  /** It has a folder for each class. */
  folder: string;
  /** A glob of WebDataset shards. */
  shards: string;
}

/**
 * JPEGs with ImageNet's sizes, which are kept in build/ for the next run.
 *
 * @throws Error if no Python has Pillow and scikit-image.
 */
export async function makePictures(count = 8192): Promise<Pictures> {
  const hash = createHash('sha256').update(await readFile(SCRIPT));
  const root = join(BUILD, `${hash.digest('hex').slice(0, 12)}-pictures-${count}`);
  if (!existsSync(root)) {
    const { CONDA_PREFIX } = await import(new URL('../../../scripts/lib/conda.js', import.meta.url).href);
    const partial = `${root}.${process.pid}`;
    const make = (python: string) => promisify(execFile)(python, [SCRIPT, partial, String(count)]);
    try {
      await make('python3').catch((error) =>
        make(join(CONDA_PREFIX, 'bin/python')).catch(() => Promise.reject(error)),
      );
      // Another run may have made them meanwhile.
      await rename(partial, root).catch((error) => existsSync(root) || Promise.reject(error));
    } finally {
      await rm(partial, { recursive: true, force: true });
    }
  }
  return { count, folder: join(root, 'classes'), shards: join(root, 'shards/*.tar') };
}
