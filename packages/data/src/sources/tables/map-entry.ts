import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Region } from '#native';
import { dtypes, pace } from '#support';
import { mapPart, namingFile, openDataFile } from '../../formats/data-file.js';
import { type FilePath, showPath } from '../../formats/paths.js';
import { PLACE_LENGTH, type PlacedColumn } from '../../formats/tables/places.js';
import { type AnyField, elementCount } from '../../storage/fields.js';
import type { AnyLayout } from '../../storage/list-column.js';
import type { Storage } from '../../storage/storage.js';
import { mapTable } from '../../storage/stored-table.js';
import type { FieldPlan } from './plan.js';
import { PLACES_FILE, type TableNotes } from './task.js';

/** The columns of one part, and why it lacks any others. */
export interface MappedEntry {
  layouts: Map<string, AnyLayout>;
  faults: TableNotes['faults'];
  isMisjudged: boolean;
  rows: number;
}

/** Maps a file's converted columns from its cache entry, and the others from the file itself. */
export async function mapEntry(
  folder: string,
  path: FilePath,
  fields: readonly FieldPlan[],
  storage: Storage,
): Promise<MappedEntry> {
  const { layouts: stored, rows, meta } = await mapTable(folder, storage, showPath(path));
  const layouts = new Map(Object.entries(stored));
  const { placed, faults, isMisjudged = false } = meta as TableNotes;
  if (placed.length > 0) {
    const numbers = new Float64Array(new Uint8Array(await readFile(join(folder, PLACES_FILE))).buffer);
    const region = await namingFile(path, 'openTable', async () => {
      await using file = await openDataFile(path);
      return await mapPart(file, 0, file.size, storage);
    });
    const length = numbers.length / placed.length;
    const byName = new Map(fields.map(({ name, field }) => [name, field]));
    for (const [i, column] of placed.entries()) {
      const places = numbers.subarray(i * length, (i + 1) * length);
      layouts.set(
        column.name,
        await layoutInPlace(byName.get(column.name) as AnyField, column, places, region),
      );
    }
  }
  return { layouts, faults, isMisjudged, rows };
}

async function layoutInPlace(
  field: AnyField,
  { dtype, offsets }: PlacedColumn,
  places: Float64Array,
  region: Region,
): Promise<AnyLayout> {
  const stride = offsets ? 0 : elementCount(field.shape as number[]) * dtypes[dtype].bytes;
  const segments: AnyLayout['segments'][number][] = [];
  for (let i = 0; i < places.length; i += PLACE_LENGTH) {
    const [rows = 0, offset = 0, offsetsStart = 0, items = 0] = places.subarray(i, i + PLACE_LENGTH);
    segments.push(
      offsets
        ? {
            rows,
            offsets: { region, offset: offsetsStart, dtype: offsets },
            values: { region, offset, items, dtype },
          }
        : { rows, region, offset, stride, dtype, bigEndian: false },
    );
    await pace();
  }
  return { ...field, segments } as AnyLayout;
}
