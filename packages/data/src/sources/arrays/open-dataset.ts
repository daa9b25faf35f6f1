import { checkInteger, checkOptions, GpuError, isObject, wrongType } from '#support';
import { Column } from '../../storage/column.js';
import { MAX_DECODED_BYTES, Storage } from '../../storage/storage.js';
import { type Dataset, type DatasetFile, datasetOver, fieldsOf } from '../dataset.js';
import { contentFingerprint } from '../fingerprint.js';
import { overlapOf } from '../lineage.js';
import type { FieldOf, FieldSource } from './field-source.js';
import { type OpenField, openField } from './open-field.js';

/** The options of {@link openDataset}. */
export interface DatasetOptions {
  /** The most memory that compressed and Fortran-order files may be decoded into, in all. @default 4 GiB */
  maxDecodedBytes?: number;
}

/**
 * Opens files or arrays as the fields of a data set. Uncompressed files in C order are mapped, not read, so
 * they may be larger than memory.
 *
 * @param sources - Where each field's values come from, by name. All must have as many samples.
 * @throws GpuError `BAD_DATA`, with the file's name and the cause, for a file that is missing or not valid.
 * @example
 * await using dataset = await openDataset({ image: 'images-{000..015}.npy', label: { path: 'labels.npy', as: 'i32' } });
 */
export async function openDataset<const Sources extends Record<string, FieldSource>>(
  sources: Sources,
  options: DatasetOptions = {},
): Promise<Dataset<{ [Name in keyof Sources]: FieldOf<Sources[Name]> }>> {
  if (!isObject(sources) || Array.isArray(sources) || Object.keys(sources).length === 0) {
    throw wrongType('fields', 'an object with a source for each field', sources);
  }
  checkOptions('openDataset', options, ['maxDecodedBytes']);
  const storage = new Storage(
    checkInteger('maxDecodedBytes', options.maxDecodedBytes ?? MAX_DECODED_BYTES, 0),
  );
  try {
    const columns: Record<string, Column> = Object.create(null);
    const files: DatasetFile[][] = [];
    const lengths: string[] = [];
    const windows: FileWindows[] = [];
    for (const [name, source] of Object.entries(sources)) {
      const { layout, origin, tokens, files: own = [] } = await openField(name, source, storage);
      files.push(own);
      if (tokens) windows.push({ origin, ...tokens });
      const column = Column.over(layout, [storage]);
      columns[name] = column;
      lengths.push(`${name} (${origin}) has ${column.length} samples`);
    }
    if (new Set(Object.values(columns).map((column) => column.length)).size > 1) {
      const message = `The fields are of unequal length: ${lengths.join(', ')}`;
      throw new GpuError('BAD_DATA', message, { operation: 'openDataset' });
    }
    const fingerprint = await contentFingerprint(columns, fieldsOf(columns));
    return datasetOver(
      columns,
      fingerprint,
      [storage],
      { overlap: overlapAmong(windows) },
      undefined,
      files.flat(),
    );
  } catch (error) {
    await storage[Symbol.asyncDispose]();
    throw error;
  }
}

type FileWindows = Required<OpenField>['tokens'] & { origin: string };

/** Fields over the same files count together, as do a text and its targets, which start one token later. */
function overlapAmong(windows: readonly FileWindows[]): number {
  const overlaps = windows.flatMap((a) =>
    windows
      .filter((b) => b.origin === a.origin)
      .map((b) => overlapOf(a.end - b.start, Math.min(a.stride, b.stride))),
  );
  return Math.max(0, ...overlaps);
}
