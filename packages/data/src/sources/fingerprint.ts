// Saved states hold these digests, so what goes into them must not change.

import { addon, type Selection } from '#native';
import { dtypes } from '#support';
import { digest } from '../order/indices.js';
import { Column, range } from '../storage/column.js';
import { type AnyFields, bytesOf, elementCount } from '../storage/fields.js';
import type { AnyColumn, ListColumn } from '../storage/list-column.js';

const PROBED_ROWS = 32;
const PROBED_ELEMENTS = 1024;

/** Identifies a source by its length, its fields and a digest of each field's content, where there is one. */
export function fingerprint(
  length: number | undefined,
  fields: AnyFields,
  content: ReadonlyMap<string, string> = new Map(),
): string {
  const described = Object.entries(fields)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, { dtype, shape }]) => [name, dtype, shape, content.get(name)]);
  return digest(JSON.stringify([length, described]));
}

/** Identifies a source that `operation` makes of others, by their fingerprints and its arguments. */
export function derivedFingerprint(operation: string, ...parts: readonly unknown[]): string {
  return digest(JSON.stringify([operation, ...parts]));
}

/** Identifies columns by their fields and a few of their rows. It is the same wherever and however they are stored. */
export async function contentFingerprint(
  columns: Readonly<Record<string, AnyColumn>>,
  fields: AnyFields,
): Promise<string> {
  const content = new Map<string, string>();
  for (const [name, column] of Object.entries(columns).filter(([name]) => Object.hasOwn(fields, name)))
    content.set(
      name,
      await (column instanceof Column ? probeRows(column) : probeLists(column as ListColumn)),
    );
  return fingerprint(Object.values(columns)[0]?.length, fields, content);
}

function probedRows(length: number): Selection {
  const count = Math.min(length, PROBED_ROWS);
  return range(length, 0, count, Math.floor(length / count) || 1);
}

/** A digest of the start of a few evenly spaced rows. */
async function probeRows(column: Column): Promise<string> {
  const { layout, length } = column;
  const width = Math.min(elementCount(layout.shape), PROBED_ELEMENTS);
  const rows = probedRows(length);
  const bytes = new Uint8Array(rows.count * width * dtypes[layout.dtype].bytes);
  await column.gather(addon().createIoThreads(1), rows, bytes, { width });
  return digest(bytes);
}

/** The same for rows of varying size, with their lengths. */
async function probeLists(column: ListColumn): Promise<string> {
  const ioThreads = addon().createIoThreads(1);
  const rows = probedRows(column.length);
  const starts = await column.readStarts(ioThreads, rows, PROBED_ELEMENTS);
  return digest(Buffer.concat([await column.lengths(ioThreads, rows), starts].map(bytesOf)));
}
