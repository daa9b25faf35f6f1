import { abortable } from '#support';
import type { Paths } from '../../formats/paths.js';
import { type ByteString, toByteString, toFilePath } from '../../formats/picture-names.js';
import { type CacheRequest, openCached, openUncached } from '../../storage/cache/cache.js';
import { CacheError } from '../../storage/cache/folder.js';
import type { ProgressOptions } from '../../storage/cache/progress.js';
import type { Column } from '../../storage/column.js';
import type { ListColumn } from '../../storage/list-column.js';
import type { PictureStore } from '../../storage/picture-column.js';
import { Storage } from '../../storage/storage.js';
import { mapTable, TABLE_VERSION } from '../../storage/stored-table.js';
import type { Dataset } from '../dataset.js';
import { datasetOf } from '../dataset-of.js';
import { eachPath } from '../path-lists.js';
import { INDEX_VERSION, type IndexMeta } from './index-format.js';
import { Indexer } from './indexer.js';
import type { Root } from './survey.js';

/** The pictures of some folders, files or tar shards, none of which has been opened. */
export interface Catalogue {
  /** A row for each picture. It has an i32 field `label` only if they have labels, and its other fields are private. */
  rows: Dataset;
  store: PictureStore;
  /** The classes of these folders and of the other splits beside them, if those were asked for and add any. */
  allClasses: readonly string[] | undefined;
}

const OPERATION = 'openImages';
const PATHS_PER_CALL = 512;
const WARNING = { type: 'GpuStreamsWarning', code: 'GPU_STREAMS_PICTURES' };

/** Opens the index of the pictures at `paths`, which a worker thread makes unless the cache has it. */
export async function openCatalogue(
  paths: Paths,
  options: ProgressOptions,
  { withSplits, needsLabels }: { withSplits: boolean; needsLabels: boolean },
): Promise<Catalogue> {
  options.signal?.throwIfAborted();
  await using indexer = new Indexer(options);
  await abortable(sendPaths(paths, indexer), options.signal);
  const { roots, key } = await indexer.call('survey');
  const storage = new Storage();
  const origin = 'the index of the pictures';
  const request: CacheRequest<Awaited<ReturnType<typeof mapTable>>> = {
    ...options,
    operation: OPERATION,
    key: ['pictures', INDEX_VERSION, TABLE_VERSION, key, needsLabels],
    files: roots.filter(({ kind }) => kind === 'shard').map(({ real }) => toFilePath(real)),
    storage,
    build: (folder) => indexer.call('build', { folder, needsLabels }),
    async open(folder, isNew) {
      if (!isNew && !(await indexer.call('isCurrent', folder))) throw new Error('a folder has changed');
      return mapTable(folder, storage, origin);
    },
  };
  try {
    const { layouts, meta } = await openCached(request).catch((error) => {
      if (!(error instanceof CacheError)) throw error;
      process.emitWarning(`${error.message}. Until then, each opening indexes the pictures again`, WARNING);
      return openUncached(request);
    });
    const { classes, fingerprint, counts, warnings } = meta as IndexMeta;
    for (const warning of warnings) process.emitWarning(warning, WARNING);
    const meanings = { classes: new Map(classes.length > 0 ? [['label', classes]] : []) };
    const rows = (await datasetOf([{ origin, layouts }], storage, {
      operation: OPERATION,
      fingerprint,
      meanings,
      files: roots.map(({ given }, i) => ({ path: `${toFilePath(given)}`, rows: counts[i] as number })),
    })) as Dataset;
    const allClasses =
      withSplits && classes.length > 0 ? await indexer.call('classesOfSplits', classes) : undefined;
    return { rows, store: storeOf(roots, rows), allClasses };
  } catch (error) {
    await storage[Symbol.asyncDispose]();
    throw error;
  }
}

/** A long list goes in parts, so that it does not hold the event loop. */
async function sendPaths(paths: Paths, indexer: Indexer): Promise<void> {
  const part: { path: ByteString; mayBeGlob: boolean }[] = [];
  for await (const { path, mayBeGlob } of eachPath('source', paths))
    if (part.push({ path: toByteString(path), mayBeGlob }) === PATHS_PER_CALL)
      await indexer.call('add', part.splice(0));
  await indexer.call('add', part);
}

function storeOf(roots: readonly Root[], { columns, length }: Dataset): PictureStore {
  const withSlash = (path: ByteString) => (path.endsWith('/') ? path : `${path}/`);
  const starts = roots.map(({ kind, given, real, version }) => ({
    shard: version && { path: toFilePath(real), version },
    folder: withSlash(real),
    shown: kind === 'files' ? '' : toFilePath(withSlash(given)).toString(),
  }));
  const read: PictureStore['read'] = async (ioThreads, rows) => {
    const [{ values, offsets }, places] = await Promise.all([
      (columns.name as ListColumn).read(ioThreads, rows),
      (columns.place as Column).read(ioThreads, rows) as Promise<Float64Array>,
    ]);
    const names = Buffer.from(values.buffer, values.byteOffset, values.byteLength).toString('latin1');
    return Array.from({ length: rows.count }, (_, i) => {
      const [offset, size] = [places[3 * i + 1] as number, places[3 * i + 2] as number];
      const { shard, folder, shown } = starts[places[3 * i] as number] as (typeof starts)[number];
      const name = names.slice(offsets[i], offsets[i + 1]);
      const picture = shard
        ? { path: shard.path, part: { offset, size, ino: shard.version.ino, mtimeMs: shard.version.mtimeMs } }
        : { path: toFilePath(name.startsWith('/') ? name : folder + name) };
      return { path: shown + toFilePath(name).toString(), picture };
    });
  };
  return {
    length,
    read,
    paths: async (ioThreads, rows) => (await read(ioThreads, rows)).map(({ path }) => path),
  };
}
