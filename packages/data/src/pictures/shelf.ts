import type { Crew, Selection } from '#native';
import { type DType, show } from '#support';
import type { Dataset } from '../sources/dataset.js';
import type { Catalogue } from '../sources/pictures/catalogue.js';
import { classesOf } from '../sources/tables/classes.js';
import type { Column } from '../storage/column.js';
import { type AnyFields, describeFields, isFixed } from '../storage/fields.js';
import { type ListColumn, rowOf } from '../storage/list-column.js';
import type { ImageOptions } from './options.js';

/** Where some pictures' bytes are. */
export interface Stored {
  /** The file of each, or one array that holds them all. */
  from: readonly (Buffer | string)[] | Uint8Array;
  offsets: ArrayLike<number>;
  /** It is `undefined` for a whole file. */
  sizes: readonly (number | undefined)[];
}

/** What is known of some pictures before they are read. */
export interface Listed {
  /** Empty for a table's picture that has none. */
  paths: string[];
  labels: Int32Array | undefined;
}

/** Says what the rows of a data set, or of a view of it, mean as pictures. */
export interface Shelf {
  readonly classes: readonly string[];
  readonly hasLabels: boolean;
  /** The bytes are found only when they are asked for, since a table's are copied. */
  list(
    rows: Dataset<AnyFields>,
    crew: Crew,
    samples: Selection,
  ): Promise<Listed & { find(): Promise<Stored> }>;
}

/** Pictures in files and shards. */
export function catalogueShelf(catalogue: Catalogue): Shelf {
  const hasLabels = 'label' in catalogue.rows.fields;
  return {
    classes: catalogue.classes,
    hasLabels,
    async list(rows, crew, samples) {
      const located = await catalogue.locate(rows as Catalogue['rows'], crew, samples);
      return {
        paths: located.map(({ path }) => path),
        labels: hasLabels ? new Int32Array(located.map(({ label }) => label as number)) : undefined,
        find: async () => ({
          from: located.map(({ file }) => file),
          offsets: located.map(({ offset }) => offset),
          sizes: located.map(({ size }) => size),
        }),
      };
    },
  };
}

const INTEGERS: readonly string[] = ['u8', 'i8', 'u16', 'i16', 'u32', 'i32', 'u64', 'i64'] satisfies DType[];

/** Pictures in a table's field of bytes. Hugging Face stores their paths beside `NAME.bytes`, in `NAME.path`. */
export function tableShelf(table: Dataset<AnyFields>, options: ImageOptions): Shelf {
  const { fields } = table;
  const refusal = (advice: string) =>
    new TypeError(`${advice}, but the data set has ${describeFields(fields)}`);

  const candidates = Object.keys(fields).filter((name) => fields[name]?.dtype === 'bytes');
  const { column } = options;
  const matches = candidates.filter((name) => !column || name === column || name === `${column}.bytes`);
  const [bytes] = matches;
  if (bytes === undefined || matches.length > 1)
    throw refusal(
      `openImages needs one field of bytes${column ? ` named ${show(column)}` : ', or the option column'}`,
    );
  const sibling = bytes.replace(/\.bytes$/, '.path');
  const path = fields[sibling]?.dtype === 'string' ? sibling : undefined;

  const label = options.labelColumn ?? (Object.hasOwn(fields, 'label') ? 'label' : undefined);
  const labelField = label === undefined ? undefined : fields[label];
  const isInteger = labelField && isFixed(labelField) && INTEGERS.includes(labelField.dtype);
  if (label !== undefined && !(isInteger && labelField.shape.length === 0))
    throw refusal(`The labels in ${show(label)} must be one integer a row`);

  return {
    classes: (label === undefined ? undefined : classesOf(table, label)) ?? [],
    hasLabels: label !== undefined,
    async list({ columns }, crew, samples) {
      const [paths, labels] = await Promise.all([
        path === undefined
          ? Array(samples.count).fill('')
          : stringsOf(columns[path] as ListColumn, crew, samples),
        label === undefined ? undefined : labelsOf(columns[label] as Column, crew, samples),
      ]);
      const find = async (): Promise<Stored> => {
        const { values, offsets } = await (columns[bytes] as ListColumn).read(crew, samples);
        const sizes = paths.map((_, row) => (offsets[row + 1] as number) - (offsets[row] as number));
        return { from: values as Uint8Array, offsets, sizes };
      };
      return { paths, labels, find };
    },
  };
}

async function stringsOf(column: ListColumn, crew: Crew, samples: Selection): Promise<string[]> {
  const joined = await column.read(crew, samples);
  return Array.from({ length: samples.count }, (_, row) => rowOf(column.field, joined, row) as string);
}

/** A value that does not fit fails the read. */
async function labelsOf(column: Column, crew: Crew, samples: Selection): Promise<Int32Array> {
  const labels = new Int32Array(samples.count);
  await column.gather(crew, samples, labels, { dtype: 'i32' });
  return labels;
}
