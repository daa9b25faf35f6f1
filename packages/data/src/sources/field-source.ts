import type { ArrayOf, DType, TypedArray } from '#support';
import type { Field } from '../storage/fields.js';

/** One file, or a list of files that are shards of one array. */
export type Paths = string | URL | readonly (string | URL)[];

/** An array in a .npy, .npz, safetensors or IDX file. Its first axis counts the samples. */
export interface FileSource {
  path: Paths;
  /** Which array of an .npz or safetensors file. A file's only array needs no name. */
  tensor?: string;
  /** Checked against the file, and gives the field its type for the compiler. */
  dtype?: DType;
}

/** Windows over a raw file of little-endian tokens. Windows do not cross files. */
export interface TokenSource {
  path: Paths;
  dtype: DType;
  /** Tokens in a sample. */
  window: number;
  /** Tokens from the start of one window to the start of the next. @default window */
  stride?: number;
  /** Bytes to skip at the start of each file. @default 0 */
  offset?: number;
}

/** An array in memory, which is copied. Leave it alone until the data set is open. */
export interface MemorySource {
  data: TypedArray;
  /** The shape of the whole array, whose first axis counts the samples. @default [data.length] */
  shape?: readonly number[];
  /** Tells `f16` and `bf16` from `u16`. @default the array's own */
  dtype?: DType;
}

/** Where the values of one field come from. */
export type FieldSource = Paths | FileSource | TokenSource | MemorySource;

type PlainDType = Exclude<DType, 'f16' | 'bf16'>;

/** The field that a source gives, with its dtype where that is known before the source is read. */
export type FieldOf<Source> = Source extends { dtype: infer D extends DType }
  ? Field<D>
  : Source extends { data: infer Data }
    ? Field<{ [D in PlainDType]: Data extends ArrayOf<D> ? D : never }[PlainDType]>
    : Field;
