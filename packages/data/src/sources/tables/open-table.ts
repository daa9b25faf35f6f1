import { readFile, stat } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { checkInteger, checkOptionalFunction, checkOptions, checkSignal } from '#support';
import { type Paths, showPath } from '../../formats/paths.js';
import type { ColumnPlan, FileColumn } from '../../formats/tables/schema.js';
import { openCached } from '../../storage/cache/cache.js';
import type { AnyFields } from '../../storage/fields.js';
import { Storage } from '../../storage/storage.js';
import { TABLE_VERSION } from '../../storage/stored-table.js';
import type { Dataset } from '../dataset.js';
import { datasetOf } from '../dataset-of.js';
import { expandPaths } from '../path-lists.js';
import { classesOf } from './classes.js';
import { DescribedFile, refusalOf } from './described-file.js';
import { type FileWork, forEachFile } from './for-each-file.js';
import { mapEntry } from './map-entry.js';
import { checkColumns, checkNulls, type TableOptions } from './options.js';
import { type FieldPlan, planFields } from './plan.js';
import { READER_VERSION, SCHEMA_FILE } from './task.js';

const operation = 'openTable';
const MAX_DEFAULT_THREADS = 8;

/**
 * Opens Parquet, Arrow IPC or JSON Lines files as a data set, with a field for each column. Uncompressed Arrow is
 * mapped in place. The rest is converted once, in worker threads, and then mapped from the user's cache.
 *
 * @param paths - The files, or globs. Their rows are joined in this order.
 * @param options - Which columns to read, what replaces nulls, and how to follow or end a conversion.
 * @throws GpuError `BAD_DATA`, with the file, column and row, for a null, an unsupported type, a damaged file, or
 * files whose columns differ. RangeError for a value in `nulls` that its column cannot hold. The signal's reason.
 * @example
 * await using table = await openTable('train-*.parquet', { columns: { tokens: { as: 'i32' }, label: {} } });
 */
export async function openTable<F extends AnyFields = AnyFields>(
  paths: Paths,
  options: TableOptions = {},
): Promise<Dataset<F>> {
  checkOptions('openTable', options, ['columns', 'nulls', 'threads', 'onProgress', 'signal']);
  const columns = checkColumns(options.columns);
  const nulls = checkNulls(options.nulls);
  const threads = checkInteger(
    'threads',
    options.threads ?? Math.min(availableParallelism(), MAX_DEFAULT_THREADS),
    1,
    256,
  );
  const signal = checkSignal(options.signal);
  const onProgress = checkOptionalFunction('onProgress', options.onProgress);

  const found = await expandPaths('paths', paths);
  const files = await forEachFile(found, { stage: 'indexing', threads, signal, onProgress }, describe);
  const fields = planFields(files, columns, nulls);

  const meanings = { classes: classesOf(files, fields) };

  const storage = new Storage();
  try {
    const parts = await forEachFile(
      found,
      { stage: 'converting', threads, signal, onProgress },
      async (work, i) => ({
        origin: showPath(work.path),
        layouts: await openColumns(work, files[i] as DescribedFile, fields, storage),
      }),
    );
    return (await datasetOf(parts, storage, { operation, meanings })) as Dataset<F>;
  } catch (error) {
    await storage[Symbol.asyncDispose]();
    throw error;
  }
}

async function describe({ path, run, ...following }: FileWork): Promise<DescribedFile> {
  if ((await stat(path).catch(() => undefined))?.isDirectory())
    throw refusalOf(
      path,
      `it is a folder; name its files, or a glob such as ${showPath(join(`${path}`, '*.parquet'))}`,
    );
  await using storage = new Storage();
  return await openCached({
    ...following,
    operation,
    key: ['table schema', READER_VERSION],
    files: [path],
    storage,
    build: (folder) => run({ folder }),
    open: async (folder) =>
      new DescribedFile(path, JSON.parse(await readFile(join(folder, SCHEMA_FILE), 'utf8'))),
  });
}

function openColumns(
  { path, run, ...following }: FileWork,
  file: DescribedFile,
  fields: readonly FieldPlan[],
  storage: Storage,
) {
  const plans = fields.map(
    ({ name, ...plan }): ColumnPlan => ({ ...plan, source: file.column(name) as FileColumn }),
  );
  const described = plans.map(({ fill, ...plan }) => [plan, fill && Buffer.from(fill).toString('base64')]);
  return openCached({
    ...following,
    operation,
    key: ['table', READER_VERSION, TABLE_VERSION, described],
    files: [path],
    storage,
    build: (folder) => run({ folder, plans }),
    open: (folder) => mapEntry(folder, path, fields, storage),
  });
}
