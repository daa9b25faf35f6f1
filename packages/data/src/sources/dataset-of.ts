import { GpuError, INTERNAL, messageOf } from '#support';
import { storedRows } from '../storage/column.js';
import { type AnyFields, describeFields, mapValues } from '../storage/fields.js';
import { type AnyLayout, columnOver } from '../storage/list-column.js';
import type { Storage } from '../storage/storage.js';
import { Dataset, fieldsOf } from './dataset.js';
import { contentFingerprint, fingerprint } from './fingerprint.js';

/** Some rows of a data set, such as those of one file. */
export interface DatasetPart {
  /** Stands for the part in errors. */
  origin: string;
  layouts: Record<string, AnyLayout>;
}

/**
 * A data set of one or more parts end to end, which owns `storage`. Without a fingerprint, it gets one of its content.
 *
 * @throws GpuError `BAD_DATA` if the parts differ in their fields, or the columns of one in their length.
 */
export async function datasetOf(
  parts: readonly DatasetPart[],
  storage: Storage,
  options: { operation: string; fingerprint?: string },
): Promise<Dataset<AnyFields>> {
  const [first] = parts as [DatasetPart];
  try {
    for (const part of parts) checkPart(part, first);
    const columns = mapValues(first.layouts, (layout, name) => {
      const segments = parts.flatMap(
        ({ layouts }): readonly unknown[] => (layouts[name] as AnyLayout).segments,
      );
      return columnOver({ ...layout, segments } as AnyLayout, [storage]);
    });
    const identity = options.fingerprint ?? (await contentFingerprint(columns, fieldsOf(columns)));
    return new Dataset(INTERNAL, columns, identity, [storage]);
  } catch (cause) {
    throw new GpuError('BAD_DATA', messageOf(cause), { operation: options.operation, cause });
  }
}

function checkPart({ origin, layouts }: DatasetPart, first: DatasetPart): void {
  if (fingerprint(0, layouts) !== fingerprint(0, first.layouts)) {
    const [own, wanted] = [describeFields(layouts), describeFields(first.layouts)];
    throw new Error(`${origin} has the columns ${own}, but ${first.origin} has ${wanted}`);
  }
  const lengths = Object.entries(layouts).map(([name, layout]) => ({ name, rows: storedRows(layout) }));
  if (lengths.length === 0) throw new Error(`${origin} has no columns`);
  if (new Set(lengths.map(({ rows }) => rows)).size === 1) return;
  const described = lengths.map(({ name, rows }) => `${name} has ${rows} rows`);
  throw new Error(`The columns of ${origin} are of unequal length: ${described.join(', ')}`);
}
