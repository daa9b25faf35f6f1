// What the readers of all table formats have in common.

import { type DType, isObject, show } from '#support';
import type { AnyField } from '../../storage/fields.js';

/** A column as one file has it. The members of a struct are columns of their own, with dotted names. */
export interface FileColumn {
  name: string;
  /** What its innermost lists hold. A column of `'null'` has no value to tell its type by. */
  item: DType | 'bool' | 'string' | 'bytes' | 'null';
  /** The size of each level of lists, from the outside in, or null where it varies. */
  shape: (number | null)[];
  /** Why it cannot be read, in words that follow the column's name. */
  fault?: string;
  /** JSON only: the keys that lead to it. */
  keys?: string[];
  /** JSON only: whether it has integers that a double may not hold. */
  isWide?: boolean;
}

/** What a file holds. It is stored as JSON. */
export interface Schema {
  columns: FileColumn[];
  /** Whether the types were judged from the values, so that another file may widen them or add columns. */
  isInferred: boolean;
  /** The columns whose values stand for classes, with the classes' names. */
  classes: [column: string, names: string[]][];
}

/** How to make a field of one file's column. */
export interface ColumnPlan {
  source: FileColumn;
  field: AnyField;
  /** Whether the user chose the field's dtype, and so accepts rounding. */
  mayRound: boolean;
  /** The bytes that replace a null value. If there are none for a number, only a list of varying length may be null. */
  fill: Uint8Array | undefined;
}

/** The types of JSON's numbers. Each stands for those before it too, and refuses a value that it cannot hold. */
export const JSON_NUMBERS: readonly FileColumn['item'][] = ['i64', 'u64', 'f64'];

/** The column of a type that no field can hold. */
export function unsupported(name: string, type: string): FileColumn {
  return { name, item: 'null', shape: [], fault: `has the type ${type}, which is not supported` };
}

/** The classes that Hugging Face's `datasets` names in a file's metadata, under the key `huggingface`. */
export function classesIn(metadata: string | undefined): Schema['classes'] {
  let features: unknown;
  try {
    features = JSON.parse(metadata ?? '{}').info?.features;
  } catch {
    // The columns do not depend on it.
  }
  return Object.entries(isObject(features) ? features : {}).flatMap(([column, feature]) =>
    isObject(feature) && feature._type === 'ClassLabel' && Array.isArray(feature.names)
      ? [[column, feature.names.map(String)]]
      : [],
  );
}

/** A column's type in words, such as `i32 [ null, 3 ]`. */
export function typeOf({ item, shape }: Pick<FileColumn, 'item' | 'shape'>): string {
  return shape.length === 0 ? item : `${item} ${show(shape)}`;
}
