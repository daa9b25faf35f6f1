import type { Crew, Selection } from '#native';
import { abortable } from '#support';
import type { Paths } from '../../formats/paths.js';
import { type ByteString, toByteString, toFilePath } from '../../formats/picture-names.js';
import { type CacheRequest, openCached, openUncached } from '../../storage/cache/cache.js';
import { CacheError } from '../../storage/cache/folder.js';
import type { ProgressOptions } from '../../storage/cache/progress.js';
import type { Column } from '../../storage/column.js';
import type { ListColumn } from '../../storage/list-column.js';
import { Storage } from '../../storage/storage.js';
import { mapTable, TABLE_VERSION } from '../../storage/stored-table.js';
import type { Dataset } from '../dataset.js';
import { datasetOf } from '../dataset-of.js';
import { eachPath } from '../path-lists.js';
import { INDEX_VERSION, type IndexMeta } from './index-format.js';
import { Indexer } from './indexer.js';
import type { Root } from './survey.js';

/** Where one picture's bytes are. */
export interface Located {
  /** For people. A shard's picture has the shard's path, a slash and the member's name. */
  path: string;
  /** The absolute path to open. */
  file: Buffer | string;
  offset: number;
  /** It is `undefined` for the whole file. */
  size: number | undefined;
  label: number | undefined;
}

/** The pictures of some folders, files or tar shards, none of which has been opened. */
export interface Catalogue {
  /** A row for each picture. It has an i32 field `label` only if they have labels, and its other fields are private. */
  rows: Dataset;
  /** The names of the class folders by label. It is empty if there are none. */
  classes: readonly string[];
  /** Finds samples of `rows` or of a view of it. */
  locate(rows: Dataset, crew: Crew, samples: Selection): Promise<Located[]>;
}

const OPERATION = 'openImages';
const PATHS_PER_CALL = 512;
const WARNING = { type: 'GpuStreamsWarning', code: 'GPU_STREAMS_PICTURES' };

/** Opens the index of the pictures at `paths`, which a worker thread makes unless the cache has it. */
export async function openCatalogue(paths: Paths, options: ProgressOptions = {}): Promise<Catalogue> {
  options.signal?.throwIfAborted();
  await using indexer = new Indexer(options);
  await abortable(sendPaths(paths, indexer), options.signal);
  const { roots, key } = await indexer.call('survey');
  const storage = new Storage();
  const origin = 'the index of the pictures';
  const request: CacheRequest<Awaited<ReturnType<typeof mapTable>>> = {
    ...options,
    operation: OPERATION,
    key: ['pictures', INDEX_VERSION, TABLE_VERSION, key],
    files: roots.filter(({ kind }) => kind === 'shard').map(({ real }) => toFilePath(real)),
    storage,
    build: (folder) => indexer.call('build', folder),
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
    const { classes, fingerprint, warnings } = meta as IndexMeta;
    for (const warning of warnings) process.emitWarning(warning, WARNING);
    const rows = await datasetOf([{ origin, layouts }], storage, { operation: OPERATION, fingerprint });
    return { rows: rows as Dataset, classes, locate: locatorOf(roots) };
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

function locatorOf(roots: readonly Root[]): Catalogue['locate'] {
  const withSlash = (path: ByteString) => (path.endsWith('/') ? path : `${path}/`);
  const starts = roots.map(({ kind, given, real }) => ({
    shard: kind === 'shard' ? toFilePath(real) : undefined,
    folder: withSlash(real),
    shown: kind === 'files' ? '' : toFilePath(withSlash(given)).toString(),
  }));
  return async ({ columns }, crew, samples) => {
    const [{ values, offsets }, places, labels] = await Promise.all([
      (columns.name as unknown as ListColumn).read(crew, samples),
      (columns.place as Column).read(crew, samples) as Promise<Float64Array>,
      (columns.label as Column | undefined)?.read(crew, samples) as Promise<Int32Array> | undefined,
    ]);
    const names = Buffer.from(values.buffer, values.byteOffset, values.byteLength).toString('latin1');
    return Array.from({ length: samples.count }, (_, i) => {
      const { shard, folder, shown } = starts[places[3 * i] as number] as (typeof starts)[number];
      const name = names.slice(offsets[i], offsets[i + 1]);
      return {
        path: shown + toFilePath(name).toString(),
        file: shard ?? toFilePath(name.startsWith('/') ? name : folder + name),
        offset: places[3 * i + 1] as number,
        size: shard === undefined ? undefined : places[3 * i + 2],
        label: labels?.[i],
      };
    });
  };
}
