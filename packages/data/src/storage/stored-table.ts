// A stored table is a folder. Column `n` has its values end to end in `n.values`, and if its rows vary in size, one
// more 64-bit offset than it has rows in `n.offsets`, counted in items. All is little-endian. `table.json` describes
// the columns, and is written last.

import { open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Region } from '#native';
import { checkArray, checkInteger, checkString, GpuError, messageOf, show } from '#support';
import { type AnyField, byteLengthOf, checkField, isFixed, itemOf } from './fields.js';
import type { AnyLayout } from './list-column.js';
import type { Storage } from './storage.js';

/** Changes whenever the format does. */
export const TABLE_VERSION = 2;

/** The content of `table.json`. */
export interface TableDescription {
  version: number;
  rows: number;
  /** `items` counts the items of a column of lists, and the rows of any other. */
  columns: { index: number; name: string; field: AnyField; items: number }[];
  meta: unknown;
}

export function descriptionPath(folder: string): string {
  return join(folder, 'table.json');
}

export function columnPath(folder: string, column: number, part: 'values' | 'offsets'): string {
  return join(folder, `${column}.${part}`);
}

/**
 * Maps a stored table's files into `storage`, and reads none of its rows. `name` stands for it in later errors.
 *
 * @throws GpuError `BAD_DATA` if it is missing, of another version, or has a file of the wrong size.
 */
export async function mapTable(
  folder: string,
  storage: Storage,
  name = folder,
): Promise<{ rows: number; layouts: Record<string, AnyLayout>; meta: unknown }> {
  const map = async (path: string, bytes: number): Promise<Region> => {
    await using file = await open(path);
    const { size } = await file.stat();
    if (size !== bytes) throw new Error(`${path} has ${size} bytes, and not ${bytes}`);
    return await storage.map(file.fd, 0, bytes, name);
  };
  try {
    const table: TableDescription = JSON.parse(await readFile(descriptionPath(folder), 'utf8'));
    if (table.version !== TABLE_VERSION) throw new Error(`it has version ${show(table.version)}`);
    const rows = checkInteger('rows', table.rows, 0);
    const layouts: Record<string, AnyLayout> = Object.create(null);
    for (const column of checkArray('columns', table.columns)) {
      const i = checkInteger('index', column.index, 0);
      const field = checkField(checkString('name', column.name), column.field);
      if (isFixed(field)) {
        const stride = byteLengthOf(field);
        const region = await map(columnPath(folder, i, 'values'), rows * stride);
        const segment = { region, offset: 0, rows, stride, dtype: field.dtype, bigEndian: false };
        layouts[column.name] = { ...field, segments: [segment] };
        continue;
      }
      const item = itemOf(field);
      const items = checkInteger('items', column.items, 0);
      const values = await map(columnPath(folder, i, 'values'), items * byteLengthOf(item));
      const offsets = await map(columnPath(folder, i, 'offsets'), (rows + 1) * 8);
      const segment = {
        rows,
        offsets: { region: offsets, offset: 0, dtype: 'i64' as const },
        values: { region: values, offset: 0, items, dtype: item.dtype },
      };
      layouts[column.name] = { ...field, segments: [segment] };
    }
    return { rows, layouts, meta: table.meta };
  } catch (cause) {
    throw new GpuError('BAD_DATA', `Cannot read the stored table ${folder}: ${messageOf(cause)}`, { cause });
  }
}
