import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openImages } from 'gpu-streams/data';
import { afterEach, beforeEach, onTestFinished, vi } from 'vitest';
import { range } from '../../../packages/data/dist/storage/column.js';
import { addon } from '../../../packages/native/dist/index.js';
import { scratchFolder } from '../../support/scratch.ts';

/** Gives each test an empty cache. */
export function useScratchCache() {
  beforeEach(() => void vi.stubEnv('GPU_STREAMS_CACHE_DIR', scratchFolder()));
  afterEach(() => vi.unstubAllEnvs());
}

/** Makes files, each of which holds its own name, and folders for the names that end with a slash. */
export function tree(names: string[], root = scratchFolder()) {
  for (const name of names) {
    mkdirSync(dirname(join(root, `${name}x`)), { recursive: true });
    if (!name.endsWith('/')) writeFileSync(join(root, name), name);
  }
  return root;
}

/** Where each picture is, with its label. */
export async function locateAll({ columns, length }) {
  const [ioThreads, all] = [addon().createIoThreads(1), range(length)];
  const labels = await columns.label?.read(ioThreads, all);
  return (await columns.image.items(ioThreads, all)).map(({ path, picture }, i) => {
    const { offset = 0, size } = picture.part ?? {};
    return { path, file: picture.path, offset, size, label: labels?.[i] };
  });
}

/** Opens pictures until the test ends, and gives all that it holds and all that the opening reported. */
export async function list(paths, options = {}) {
  const [warnings, reports] = [[], []];
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation((message) => void warnings.push(message));
  const onProgress = (progress) => reports.push(progress);
  const rows = await openImages(paths, { size: 1, onProgress, ...options }).finally(() => warn.mockRestore());
  onTestFinished(() => rows.close());
  const pictures = await locateAll(rows);
  /** Each picture's path from `root`, with its label if it has one. */
  const from = (root) =>
    pictures.map(
      ({ path, label }) => path.replace(`${root}/`, '') + (label === undefined ? '' : ` ${label}`),
    );
  return { rows, classes: rows.classes, pictures, from, warnings, reports };
}
