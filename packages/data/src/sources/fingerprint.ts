// Saved states hold these digests, so what goes into them must not change.

import { addon } from '#native';
import { dtypes } from '#support';
import { digest } from '../order/indices.js';
import { type Column, range } from '../storage/column.js';
import { elementCount, type Fields } from '../storage/fields.js';

const PROBED_ROWS = 32;
const PROBED_ELEMENTS = 1024;

/** Identifies a source by its length, its fields and a digest of each field's content, where there is one. */
export function fingerprint(
  length: number | undefined,
  fields: Fields,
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

/** A digest of the start of a few evenly spaced rows. It is the same wherever and however they are stored. */
export async function probeContent(column: Column): Promise<string> {
  const { layout, length } = column;
  const width = Math.min(elementCount(layout.shape), PROBED_ELEMENTS);
  const count = Math.min(length, PROBED_ROWS);
  const bytes = new Uint8Array(count * width * dtypes[layout.dtype].bytes);
  const rows = range(length, 0, count, Math.floor(length / count) || 1);
  await column.gather(addon().createCrew(1), rows, bytes, { width });
  return digest(bytes);
}
