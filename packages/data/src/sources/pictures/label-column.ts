// Gives pictures their field `label`, whose numbers mean the same in every split.
import { isDeepStrictEqual } from 'node:util';
import { addon } from '#native';
import { checkArray, checkString, GpuError, pace, show, steps } from '#support';
import { Column, range, rowsOf, through } from '../../storage/column.js';
import { type AnyFields, describeFields } from '../../storage/fields.js';
import { ListColumn, rowOf } from '../../storage/list-column.js';
import type { Storage } from '../../storage/storage.js';
import { type Dataset, ioThreadsForReading } from '../dataset.js';
import { checkReadable } from '../meanings.js';

const ROWS_AT_ONCE = 4096;
/** More names than this are no classes, but such things as captions. */
const MAX_CLASSES = 2 ** 20;

interface Labelling {
  /** The names that the labels are to be numbered by. */
  classes: readonly string[] | undefined;
  labelColumn?: string | undefined;
  signal: AbortSignal | undefined;
}

export function checkClasses(classes: unknown): string[] | undefined {
  if (classes === undefined) return undefined;
  const names = Array.from(checkArray('classes', classes as unknown[]), (name, i) =>
    checkString(`classes[${i}]`, name),
  );
  if (new Set(names).size < names.length) throw new RangeError('The option classes has a name twice');
  return names;
}

/** A column of i32 with a label for each stored row of `rows`, and the labels' names. Undefined if there are no labels. */
export async function labelsOf(
  rows: Dataset<AnyFields>,
  owners: readonly [Storage, ...Storage[]],
  { classes, labelColumn, signal }: Labelling,
): Promise<{ column: Column; classes: readonly string[] | undefined } | undefined> {
  const name = labelColumn ?? 'label';
  checkReadable(rows.meanings, name);
  if (labelColumn === undefined && !Object.hasOwn(rows.fields, name)) {
    if (classes) throw new GpuError('BAD_DATA', 'The pictures have no labels for the option classes to name');
    return undefined;
  }
  const found = rows.columns[name];
  const stored = found?.view({ length: found.storedRows, maps: [] }, owners);
  const isText =
    stored instanceof ListColumn && stored.field.dtype === 'string' && stored.field.shape.length === 0;
  const isInteger =
    stored instanceof Column && /^[iu]\d/.test(stored.field.dtype) && stored.field.shape.length === 0;
  if (!isText && !isInteger)
    throw new TypeError(
      `The labels in ${show(name)} must be one integer or text a row, but the data set has ${describeFields(rows.fields)}`,
    );

  let names = rows.meanings.classes.get(name);
  if (isInteger && stored.field.dtype === 'i32' && (!classes || isDeepStrictEqual(classes, names)))
    return { column: stored, classes: names };
  const labels = new Int32Array(stored.length);
  if (isText) names = await numberTexts(stored, labels, signal);
  else await (stored as Column).gather(ioThreadsForReading(), range(labels.length), labels, { dtype: 'i32' });
  const wanted = classes ?? (isText ? sortedAsPython(names ?? []) : names);
  if (wanted && wanted !== names) await renumber(labels, names, wanted, rows);

  const region = await owners[0].copy(labels, 'the labels');
  const array = {
    dtype: 'i32' as const,
    shape: [labels.length],
    region,
    offset: 0,
    bigEndian: false,
    columnMajor: false,
  };
  return { column: Column.over(rowsOf(array), owners), classes: wanted };
}

/** By code points, as the names of folders are. */
function sortedAsPython(names: Iterable<string>): string[] {
  return Array.from(names, (name) => Buffer.from(name))
    .sort(Buffer.compare)
    .map(String);
}

/** Numbers the texts in the order in which they first come, and gives them in that order. */
async function numberTexts(
  column: ListColumn,
  labels: Int32Array,
  signal: AbortSignal | undefined,
): Promise<string[]> {
  const numbers = new Map<string, number>();
  for (const first of steps(labels.length, ROWS_AT_ONCE)) {
    const rows = range(labels.length, first, Math.min(ROWS_AT_ONCE, labels.length - first));
    const joined = await column.read(ioThreadsForReading(), rows);
    signal?.throwIfAborted();
    for (let i = 0; i < rows.count; i++) {
      const text = rowOf(column.field, joined, i) as string;
      if (!numbers.has(text)) numbers.set(text, numbers.size);
      labels[first + i] = numbers.get(text) as number;
    }
    if (numbers.size > MAX_CLASSES)
      throw new GpuError('BAD_DATA', `The labels have more than ${MAX_CLASSES} different texts`);
  }
  return [...numbers.keys()];
}

/**
 * Changes labels from places in `names` to places in `classes`. Without `names` they stay. A negative one means that a
 * picture has no label. Only the rows that `rows` can give need be among the classes.
 */
async function renumber(
  labels: Int32Array,
  names: readonly string[] | undefined,
  classes: readonly string[],
  rows: Dataset<AnyFields>,
): Promise<void> {
  const places = new Map(classes.map((name, place) => [name, place]));
  const numbers = (names ?? classes).map((name) => places.get(name));
  const { length, maps } = rows.lineage.varies ? { length: labels.length, maps: [] } : rows.anyColumn;
  for (const first of steps(length, ROWS_AT_ONCE)) {
    const part = through(range(length, first, Math.min(ROWS_AT_ONCE, length - first)), maps);
    for (const row of addon().selectedIndices(part)) {
      const label = labels[row] as number;
      if (label >= 0 && numbers[label] === undefined)
        throw new GpuError(
          'BAD_DATA',
          `The label ${show(names?.[label] ?? label)} is not among the classes ${show(classes)}`,
        );
    }
    await pace();
  }
  for (const first of steps(labels.length, ROWS_AT_ONCE)) {
    const part = labels.subarray(first, first + ROWS_AT_ONCE);
    part.set(part.map((label) => numbers[label] ?? label));
    await pace();
  }
}
