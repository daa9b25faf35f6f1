import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { openDataFile } from '../../formats/data-file.js';
import { ColumnBuilder } from '../../formats/tables/column-builder.js';
import { openReader } from '../../formats/tables/open-reader.js';
import type { TableReader } from '../../formats/tables/reader.js';
import type { ColumnPlan } from '../../formats/tables/schema.js';
import { isExtra } from '../../storage/fields.js';
import { TableWriter } from '../../storage/table-writer.js';
import { PLACES_FILE, SCHEMA_FILE, type TableNotes, type Task } from './task.js';

/** How much all columns together, and any one, collect before they are written. */
const BUFFERED_BYTES = 32 * 1024 * 1024;
const MAX_CHUNK_BYTES = 1024 * 1024;
const MIN_CHUNK_BYTES = 16 * 1024;

export default async function run({
  path,
  piece,
  isGuessing,
  dialect,
  folder,
  conversion,
  progress,
  isStopped,
}: Task): Promise<void> {
  await using file = await openDataFile(typeof path === 'string' ? path : Buffer.from(path));
  const advance = (position: number) => {
    if (Atomics.load(isStopped, 0)) throw new Error('it is no longer wanted');
    progress.fill(position);
  };
  const opening = openReader({ ...file, advance, piece, isGuessing, dialect });
  if (conversion) {
    return await store(await opening, conversion, folder).catch((error) => {
      advance(file.size);
      if (!isGuessing || error.syscall) throw error;
      return new TableWriter(folder).finish({
        isMisjudged: true,
        placed: [],
        faults: [],
      } satisfies TableNotes);
    });
  }
  const describing = opening.then((reader) => reader.describe());
  // The whole file is then read as one, which also gives an error the right line.
  const schema = await (piece === undefined ? describing : describing.catch(() => null));
  advance(file.size);
  await writeFile(join(folder, SCHEMA_FILE), JSON.stringify(schema));
}

async function store(
  reader: TableReader,
  { plans: all, rows, firstRow }: Required<Task>['conversion'],
  folder: string,
): Promise<void> {
  const [keys, plans] = [true, false].map((isKey) =>
    all.filter(({ source }) => 'constant' in source === isKey),
  ) as [ColumnPlan[], ColumnPlan[]];
  const { columns: placed = [], numbers = '' } = reader.locate?.(plans) ?? {};
  await writeFile(join(folder, PLACES_FILE), numbers);

  const names = new Set(placed.map(({ name }) => name));
  const rest = plans.filter(({ source }) => !names.has(source.name));
  const chunkBytes = Math.max(Math.min(BUFFERED_BYTES / rest.length, MAX_CHUNK_BYTES), MIN_CHUNK_BYTES);
  const writer = new TableWriter(folder);
  const builders: ColumnBuilder[] = [];
  const build = (plan: ColumnPlan) => {
    const builder = new ColumnBuilder(plan, {
      writer: writer.column(plan.source.name, plan.field),
      chunkBytes,
      firstRow,
    });
    builders.push(builder);
    return builder;
  };
  if (rest.length > 0) await reader.read(rest, build);
  for (const key of keys)
    await repeatKey(build(key), builders.length > 1 ? (builders[0] as ColumnBuilder).rows : rows);
  const faults: TableNotes['faults'] = [];
  for (const builder of builders) {
    await builder.flush();
    if (!builder.failure) continue;
    const [{ name }, { reason, remedy, option }] = [builder.plan.source, builder.failure];
    faults.push([name, { reason, remedy, option }]);
    await writer.drop(name);
  }
  await writer.finish({ placed, faults } satisfies TableNotes);
}

async function repeatKey(builder: ColumnBuilder, rows: number): Promise<void> {
  const { source, field } = builder.plan;
  const key = source.constant ?? null;
  const value = key === null ? null : isExtra(field) ? key : BigInt(key);
  for (let row = 0; row < rows; row++) {
    if (value === null) builder.addNull(0);
    else if (typeof value === 'string') builder.addText(value);
    else builder.addNumber(value);
    if (builder.isFull) await builder.flush();
  }
}
