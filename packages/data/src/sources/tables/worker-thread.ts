import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { openDataFile } from '../../formats/data-file.js';
import { ColumnBuilder } from '../../formats/tables/column-builder.js';
import { openReader } from '../../formats/tables/open-reader.js';
import type { TableReader } from '../../formats/tables/reader.js';
import type { ColumnPlan } from '../../formats/tables/schema.js';
import { TableWriter } from '../../storage/table-writer.js';
import { PLACES_FILE, SCHEMA_FILE, type TableNotes, type Task } from './task.js';

/** How much all columns together, and any one, collect before they are written. */
const BUFFERED_BYTES = 32 * 1024 * 1024;
const MAX_CHUNK_BYTES = 1024 * 1024;
const MIN_CHUNK_BYTES = 16 * 1024;

export default async function run({ path, folder, plans, progress, isStopped }: Task): Promise<void> {
  await using file = await openDataFile(typeof path === 'string' ? path : Buffer.from(path));
  const advance = (position: number) => {
    if (Atomics.load(isStopped, 0)) throw new Error('it is no longer wanted');
    progress.fill(position);
  };
  const reader = await openReader({ ...file, advance });
  if (plans) await store(reader, plans, folder);
  else await writeFile(join(folder, SCHEMA_FILE), JSON.stringify(await reader.describe()));
}

async function store(reader: TableReader, plans: ColumnPlan[], folder: string): Promise<void> {
  const { columns: placed = [], numbers = '' } = reader.locate?.(plans) ?? {};
  await writeFile(join(folder, PLACES_FILE), numbers);

  const names = new Set(placed.map(({ name }) => name));
  const rest = plans.filter(({ source }) => !names.has(source.name));
  const chunkBytes = Math.max(Math.min(BUFFERED_BYTES / rest.length, MAX_CHUNK_BYTES), MIN_CHUNK_BYTES);
  const writer = new TableWriter(folder);
  const builders: ColumnBuilder[] = [];
  if (rest.length > 0) {
    await reader.read(rest, (plan, dtype) => {
      const builder = new ColumnBuilder(plan, dtype, writer.column(plan.source.name, plan.field), chunkBytes);
      builders.push(builder);
      return builder;
    });
  }
  for (const builder of builders) await builder.flush();
  await writer.finish({ placed } satisfies TableNotes);
}
