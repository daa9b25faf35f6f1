// What the readers of all table formats have in common.

import { type DType, isObject, show } from '#support';
import type { AnyField, TimeUnit } from '../../storage/fields.js';

/** A column as one file has it. The members of a struct are columns of their own, with dotted names. */
export interface FileColumn {
  name: string;
  /** What its innermost lists hold. A column of `'null'` has no value to tell its type by. */
  item: DType | 'bool' | 'string' | 'bytes' | 'null';
  /** The size of each level of lists, from the outside in, or null where it varies. */
  shape: (number | null)[];
  /** Why it cannot be read, in words that follow the column's name. */
  fault?: string;
  /** What to do about that, and with which option. */
  remedy?: [remedy: string, option: string];
  unit?: TimeUnit | undefined;
  /** For decimals, how many digits follow the point. */
  scale?: number | undefined;
  /** The shape of the tensor that each innermost list holds flat, and which of its axes each of the field's is. */
  tensor?: { shape: number[]; permutation: number[] } | undefined;
  /** For a key of a partitioned folder, its value in all of this file's rows. */
  constant?: string | null;
  /** CSV only: its place in a row. */
  cell?: number;
  /** CSV only: whether some of its cells are empty, or say that a value is missing. */
  hasGaps?: boolean;
  /** JSON only: the keys that lead to it. */
  keys?: string[];
  /** JSON and CSV only: whether it has integers that a double may not hold. */
  isWide?: boolean;
}

/** What a file holds. It is stored as JSON. */
export interface Schema {
  columns: FileColumn[];
  rows: number;
  /** Whether the types were judged from the values, so that another file may widen them or add columns. */
  isInferred: boolean;
  /** The columns whose values stand for classes, with the classes' names. */
  classes: [column: string, names: string[]][];
}

/** How to make a field of one file's column. */
export interface ColumnPlan {
  source: FileColumn;
  field: AnyField;
  /** The size of each level of the file's lists. It is the field's shape, unless the innermost holds a tensor. */
  lists: (number | null)[];
  /** Whether the user chose the field's dtype, and so accepts rounding. */
  mayRound: boolean;
  /** The bytes that replace a null value. */
  fill: Uint8Array | undefined;
  /** Whether a null list of varying length becomes an empty one. */
  emptiesLists: boolean;
  /** Whether nobody has asked for the column, so that a value that it cannot hold does not fail the opening. */
  isOptional: boolean;
}

/** The most columns of a text file, and the most levels of lists and objects. */
export const MAX_COLUMNS = 65_536;
export const MAX_NESTING = 64;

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
export function typeOf({ item, shape, unit, scale, tensor }: Partial<FileColumn>): string {
  const words = [scale === undefined ? item : 'decimal', shape?.length && show(shape), unit && `in ${unit}`];
  return [...words, tensor && `as ${show(shapeOfTensor(tensor))}`].filter(Boolean).join(' ');
}

export function shapeOfTensor({ shape, permutation }: NonNullable<FileColumn['tensor']>): number[] {
  return permutation.map((axis) => shape[axis] as number);
}

export function isPermuted({ tensor }: FileColumn): boolean {
  return tensor?.permutation.some((axis, i) => axis !== i) ?? false;
}

/** The size of the pieces in which a large CSV file is read. */
export const PIECE_BYTES = 2 ** 25;
