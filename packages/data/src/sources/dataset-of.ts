import { GpuError, messageOf, pace } from '#support';
import { storedRows } from '../storage/column.js';
import { type AnyFields, describeFields } from '../storage/fields.js';
import { type AnyColumn, type AnyLayout, columnOver } from '../storage/list-column.js';
import type { Storage } from '../storage/storage.js';
import { type Dataset, type DatasetFile, datasetOver, fieldsOf } from './dataset.js';
import { contentFingerprint, fingerprint } from './fingerprint.js';
import type { Meanings } from './meanings.js';

/** Handing a segment to the addon takes about two microseconds. */
const SEGMENTS_AT_ONCE = 512;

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
  options: {
    operation: string;
    fingerprint?: string;
    /** The fields that a fingerprint of the content covers, as it describes them. The default is all. */
    identifying?: AnyFields;
    meanings?: Meanings;
    files?: readonly DatasetFile[];
  },
): Promise<Dataset<AnyFields>> {
  const [first] = parts as [DatasetPart];
  try {
    for (const part of parts) {
      checkPart(part, first);
      await pace();
    }
    const columns: Record<string, AnyColumn> = Object.create(null);
    for (const name of Object.keys(first.layouts))
      columns[name] = await columnOf(
        parts.map(({ layouts }) => layouts[name] as AnyLayout),
        storage,
      );
    const identity =
      options.fingerprint ?? (await contentFingerprint(columns, options.identifying ?? fieldsOf(columns)));
    return datasetOver(columns, identity, [storage], undefined, options.meanings, options.files);
  } catch (cause) {
    throw new GpuError('BAD_DATA', messageOf(cause), { operation: options.operation, cause });
  }
}

/** One column of layouts end to end. It is made in pieces, between which the event loop runs. */
async function columnOf(layouts: readonly AnyLayout[], storage: Storage): Promise<AnyColumn> {
  const pieces: AnyColumn[] = [];
  for (const layout of layouts) {
    for (let start = 0; start === 0 || start < layout.segments.length; start += SEGMENTS_AT_ONCE) {
      const segments = layout.segments.slice(start, start + SEGMENTS_AT_ONCE);
      pieces.push(columnOver({ ...layout, segments } as AnyLayout, [storage]));
      await pace();
    }
  }
  const [first, ...others] = pieces as [AnyColumn];
  return others.length === 0 ? first : first.concat(others, [storage]);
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
