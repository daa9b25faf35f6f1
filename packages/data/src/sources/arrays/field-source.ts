import type { ArrayOf, DType, TypedArray } from '#support';
import type { Paths } from '../../formats/paths.js';
import type { Field } from '../../storage/fields.js';

/** An array in a .npy, .npz, safetensors or IDX file. Its first axis counts the samples. */
export interface FileSource {
  /** Several files are shards of one array. A path that names no file may be a glob. */
  path: Paths;
  /** Which array of an .npz or safetensors file. A file's only array needs no name. */
  tensor?: string;
  /**
   * What the file holds. It is checked, and gives the field its type for the compiler. `'bf16'` also takes 16-bit
   * integers as its bits, and `'u8'` takes FP8.
   */
  dtype?: DType;
  /** Converts the values to this dtype. A value that it cannot hold is an error, but floats may be rounded. */
  as?: DType;
}

/** Windows over a run of tokens, which is a raw little-endian file or an array. Windows do not cross files. */
export interface TokenSource extends FileSource {
  /** What a token is. A raw file cannot tell, so it is required. */
  dtype: DType;
  /** Tokens in a sample. */
  window: number;
  /** Tokens from the start of one window to the start of the next. @default window */
  stride?: number;
  /**
   * Takes each file as raw tokens from this byte on, whatever it looks like. Without it, the header of a known
   * format is skipped, and a file that is plainly not tokens is refused.
   */
  offset?: number;
}

/** An array in memory, which is copied. Leave it alone until the data set is open. */
export interface MemorySource {
  /** The values, in row-major order. */
  data: TypedArray;
  /** The shape of the whole array, whose first axis counts the samples. @default [data.length] */
  shape?: readonly number[];
  /** Tells `f16` and `bf16` from `u16`. @default the array's own */
  dtype?: DType;
  /** Converts the values to this dtype. A value that it cannot hold is an error, but floats may be rounded. */
  as?: DType;
}

/** Where the values of one field come from. */
export type FieldSource = Paths | FileSource | TokenSource | MemorySource;

/** The dtypes that a typed array tells by itself. */
type PlainDType = Exclude<DType, 'f16' | 'bf16'>;

/** The field that a source gives, with its dtype where that is known before the source is read. */
export type FieldOf<Source> = Source extends { as: infer D extends DType }
  ? Field<D>
  : Source extends { dtype: infer D extends DType }
    ? Field<D>
    : Source extends { data: infer Data }
      ? Field<{ [D in PlainDType]: Data extends ArrayOf<D> ? D : never }[PlainDType]>
      : Field;
