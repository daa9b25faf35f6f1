import type { DType } from '#support';

/** Where the rows of one column and one batch lie in a file. Positions are in bytes. */
export type Place = [rows: number, values: number, offsets: number, items: number];

/** A column that is used as it lies in a file. */
export interface PlacedColumn {
  name: string;
  dtype: DType;
  /** The dtype of its offsets, if its rows vary in size. */
  offsets: 'i32' | 'i64' | undefined;
}

/** The columns that need no conversion. */
export interface Places {
  columns: PlacedColumn[];
  /** For each of those columns, the `Place` of each batch. */
  numbers: Float64Array;
}

/** How many numbers a `Place` has. */
export const PLACE_LENGTH = 4;
