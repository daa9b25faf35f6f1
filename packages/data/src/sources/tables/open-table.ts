import { availableParallelism } from 'node:os';
import { checkInteger, checkOptionalFunction, checkOptions, checkSignal, isGpuError } from '#support';
import type { Paths } from '../../formats/paths.js';
import type { Dialect } from '../../formats/tables/reader.js';
import type { ColumnPlan, FileColumn } from '../../formats/tables/schema.js';
import { openCached } from '../../storage/cache/cache.js';
import type { ProgressOptions } from '../../storage/cache/progress.js';
import { type AnyFields, sum } from '../../storage/fields.js';
import { Storage } from '../../storage/storage.js';
import { TABLE_VERSION } from '../../storage/stored-table.js';
import type { Dataset } from '../dataset.js';
import { assemble } from './assemble.js';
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
  const found = await findFiles(paths);

  /** Gives nothing if a guess at the types has to be replaced by a reading of every row. */
  async function open(mayGuess: boolean): Promise<Dataset<AnyFields> | undefined> {
    const described = await describeFiles(found, dialect, mayGuess, following);
    const parts = described.flat();
    const isGuess = parts.some(({ part }) => part.isGuessing);
    const storage = new Storage();
    let table: Dataset<AnyFields> | undefined;
    try {
      const { plans, unreadable } = planFields(parts, columns, nulls);
      const isCounted = plans.some(({ name }) =>
        parts.every((part) => part.column(name)?.cell !== undefined),
      );
      if (isGuess && (unreadable.size > 0 || !isCounted)) return undefined;
      const entries = plans.length > 0 ? await convert(described, plans, dialect, following, storage) : [];
      if (isGuess && entries.some(({ isMisjudged, faults }) => isMisjudged || faults.length > 0))
        return undefined;
      table = await assemble(described, plans, unreadable, entries, storage);
      return table;
    } catch (error) {
      if (
        isGuess &&
        !following.signal?.aborted &&
        (isGpuError(error, 'BAD_DATA') || error instanceof RangeError)
      )
        return undefined;
      throw error;
    } finally {
      if (!table) await storage[Symbol.asyncDispose]();
    }
  }
  return ((await open(typeof columns !== 'function')) ?? (await open(false))) as Dataset<F>;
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
    ({ file, firstRow, path, piece, isGuessing }, { run, ...own }) => {
      const plans = fields.map(
        ({ name, unit, ...plan }): ColumnPlan => ({ ...plan, source: file.column(name) as FileColumn }),
      );
      const stated = plans.map(({ fill, ...plan }) => [plan, fill && Buffer.from(fill).toString('base64')]);
      return openCached({
        ...own,
        operation,
        key: [
          'table',
          READER_VERSION,
          TABLE_VERSION,
          stated,
          dialect,
          piece,
          isGuessing,
          formatHintOf(file.part),
        ],
        files: [path],
        storage,
        build: (folder) => run({ folder, dialect, conversion: { plans, rows: file.schema.rows, firstRow } }),
        open: (folder) => mapEntry(folder, path, fields, storage),
      });
    },
  );
}
