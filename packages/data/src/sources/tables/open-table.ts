import { availableParallelism } from 'node:os';
import { checkInteger, checkOptionalFunction, checkOptions, checkSignal, INTERNAL } from '#support';
import { type Paths, showPath } from '../../formats/paths.js';
import type { Dialect } from '../../formats/tables/reader.js';
import type { ColumnPlan, FileColumn } from '../../formats/tables/schema.js';
import { openCached } from '../../storage/cache/cache.js';
import type { ProgressOptions } from '../../storage/cache/progress.js';
import { type AnyField, type AnyFields, sum } from '../../storage/fields.js';
import type { AnyLayout } from '../../storage/list-column.js';
import { Storage } from '../../storage/storage.js';
import { TABLE_VERSION } from '../../storage/stored-table.js';
import { Dataset, type DatasetFile } from '../dataset.js';
import { datasetOf } from '../dataset-of.js';
import { fingerprint } from '../fingerprint.js';
import { PLAIN } from '../lineage.js';
import { type ColumnFault, errorOfColumn, type Meanings } from '../meanings.js';
import { classesOf } from './classes.js';
import { describeFiles, formatHintOf } from './describe.js';
import type { DescribedFile } from './described-file.js';
import { findFiles } from './folders.js';
import { forEachFile } from './for-each-file.js';
import { type MappedEntry, mapEntry } from './map-entry.js';
import { checkColumns, checkDialect, checkNulls, DIALECT_OPTIONS, type TableOptions } from './options.js';
import { type FieldPlan, planFields } from './plan.js';
import { READER_VERSION } from './task.js';

const operation = 'openTable';
const MAX_DEFAULT_THREADS = 8;

/**
 * Opens Parquet, Arrow IPC, CSV, JSON or text files as a data set, with a field for each column. Uncompressed Arrow is
 * mapped in place. The rest is converted once, in worker threads, and then mapped from the user's cache.
 *
 * @param paths - Files, globs or folders. Their rows are joined in this order.
 * @param options - Which columns to read, what replaces nulls, how text is written, and how to follow a conversion.
 * @throws GpuError `BAD_DATA`, with the file and the cause, for a damaged or ambiguous file, and for a column in
 * `columns` that cannot be held. RangeError for a value in `nulls` that its column cannot hold. The signal's reason.
 * @example
 * await using table = await openTable('train-*.parquet', { columns: { tokens: { as: 'i32' }, label: {} } });
 */
export async function openTable<F extends AnyFields = AnyFields>(
  paths: Paths,
  options: TableOptions = {},
): Promise<Dataset<F>> {
  checkOptions(operation, options, [
    'columns',
    'nulls',
    ...DIALECT_OPTIONS,
    'threads',
    'onProgress',
    'signal',
  ]);
  const columns = typeof options.columns === 'function' ? options.columns : checkColumns(options.columns);
  const nulls = checkNulls(options.nulls);
  const dialect = checkDialect(options);
  const following = {
    threads: checkInteger(
      'threads',
      options.threads ?? Math.min(availableParallelism(), MAX_DEFAULT_THREADS),
      1,
      256,
    ),
    signal: checkSignal(options.signal),
    onProgress: checkOptionalFunction('onProgress', options.onProgress),
  };
  const described = await describeFiles(await findFiles(paths), dialect, following);
  const parts = described.flat();
  const { plans, unreadable } = planFields(parts, columns, nulls);
  const files = described.map((own) => ({
    path: `${own[0]?.path}`,
    rows: sum(own.map(({ schema }) => schema.rows)),
  }));

  const storage = new Storage();
  try {
    const entries = plans.length > 0 ? await convert(described, plans, dialect, following, storage) : [];
    for (const [i, { faults }] of entries.entries()) {
      for (const [name, fault] of faults.filter(([name]) => !unreadable.has(name)))
        unreadable.set(
          name,
          parts[i]?.refusal(fault.reason, [fault.remedy, fault.option] as string[]) as ColumnFault,
        );
    }
    const held = plans.filter(({ name }) => !unreadable.has(name));
    const meanings: Meanings = {
      classes: classesOf(parts, held),
      units: new Map(held.flatMap(({ name, unit }) => (unit ? [[name, unit]] : []))),
      unreadable: new Map(
        Array.from(unreadable, ([name, { reason, remedy, option }]) => [name, { reason, remedy, option }]),
      ),
    };
    if (held.length === 0) return withNoFields(files, meanings, storage) as Dataset<F>;
    const laidOut = entries.map(({ layouts }, i) => ({
      origin: showPath((parts[i] as DescribedFile).path),
      layouts: Object.fromEntries(held.map(({ name }) => [name, layouts.get(name) as AnyLayout])),
    }));
    const identifying = identifyingOf(held, parts[0] as DescribedFile);
    return (await datasetOf(laidOut, storage, { operation, meanings, files, identifying })) as Dataset<F>;
  } catch (error) {
    await storage[Symbol.asyncDispose]();
    throw error;
  }
}

function convert(
  described: readonly DescribedFile[][],
  fields: readonly FieldPlan[],
  dialect: Dialect,
  following: ProgressOptions & { threads: number },
  storage: Storage,
): Promise<MappedEntry[]> {
  const parts = described.flatMap((own) =>
    own.map((file, i) => ({
      ...file.part,
      file,
      firstRow: sum(own.slice(0, i).map(({ schema }) => schema.rows)),
    })),
  );
  return forEachFile(
    parts,
    { ...following, stage: 'converting' },
    ({ file, firstRow, path, piece }, { run, ...own }) => {
      const plans = fields.map(
        ({ name, unit, ...plan }): ColumnPlan => ({ ...plan, source: file.column(name) as FileColumn }),
      );
      const stated = plans.map(({ fill, ...plan }) => [plan, fill && Buffer.from(fill).toString('base64')]);
      return openCached({
        ...own,
        operation,
        key: ['table', READER_VERSION, TABLE_VERSION, stated, dialect, piece, formatHintOf(file.part)],
        files: [path],
        storage,
        build: (folder) => run({ folder, dialect, conversion: { plans, rows: file.schema.rows, firstRow } }),
        open: (folder) => mapEntry(folder, path, fields, storage),
      });
    },
  );
}

/** Saved states identify a table by the columns that its files store, in the shapes that they are stored in. */
function identifyingOf(fields: readonly FieldPlan[], file: DescribedFile): AnyFields {
  const stored = fields.filter(({ name }) => file.column(name)?.constant === undefined);
  const entries = (stored.length > 0 ? stored : fields).map(({ name, field, lists }) => [
    name,
    { ...field, shape: lists } as AnyField,
  ]);
  return Object.fromEntries(entries);
}

/** Whatever would read its rows gets the cause of its first column. */
function withNoFields(files: DatasetFile[], meanings: Meanings, storage: Storage): Dataset<AnyFields> {
  const length = sum(files.map(({ rows }) => rows));
  const columns = () => {
    throw errorOfColumn(meanings.unreadable?.values().next().value as ColumnFault);
  };
  const body = { length, fields: {}, fingerprint: fingerprint(length, {}), meanings, files, storage };
  return new Dataset(INTERNAL, { ...body, sources: () => [], columns }, PLAIN);
}
