import { createHash } from 'node:crypto';
import { addon } from '#native';
import { Column } from '../storage/column.js';
import { elementCount, type Fields } from '../storage/fields.js';
import { Storage } from '../storage/storage.js';

// Saved states hold these digests, so what goes into them must not change.
const PROBED_ROWS = 32;
const PROBED_ELEMENTS = 1024;

/** Identifies a source by its length, its fields and a digest of each field's content, where there is one. */
export function fingerprint(
  length: number | undefined,
  fields: Fields,
  content: Record<string, string> = {},
): string {
  const described = Object.entries(fields)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, { dtype, shape }]) => [name, dtype, shape, content[name]]);
  return digest(JSON.stringify([length, described]));
}

/** A digest of the start of a few evenly spaced rows. It is the same wherever and however they are stored. */
export async function probeContent({ layout, length }: Column): Promise<string> {
  await using storage = new Storage();
  const starts = new Column(
    { ...layout, shape: [Math.min(elementCount(layout.shape), PROBED_ELEMENTS)] },
    storage,
  );
  const count = Math.min(length, PROBED_ROWS);
  const bytes = new Uint8Array(count * starts.rowBytes);
  await starts.gather(addon().createCrew(1), starts.range(0, count, Math.floor(length / count) || 1), bytes);
  return digest(bytes);
}

function digest(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 16);
}
