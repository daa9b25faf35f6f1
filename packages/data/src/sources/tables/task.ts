// What the worker threads are asked to do, and the files that they leave in a cache entry.

import type { PlacedColumn } from '../../formats/tables/places.js';
import type { ColumnPlan } from '../../formats/tables/schema.js';

/** It changes whenever the same file and options would give another entry. */
export const READER_VERSION = 1;

export const SCHEMA_FILE = 'schema.json';
/** The numbers of the `Places`. */
export const PLACES_FILE = 'places.f64';

export interface Task {
  path: string | Uint8Array;
  /** The entry's folder. */
  folder: string;
  /** The columns to store. Without them, the task is to store the file's schema. */
  plans?: ColumnPlan[];
  /** Shared memory, for the number of the file's bytes that have been dealt with. */
  progress: Float64Array;
  /** Shared memory, which becomes 1 when the task is no longer wanted. */
  isStopped: Int32Array;
}

/** What a stored table notes besides its own columns. */
export interface TableNotes {
  placed: PlacedColumn[];
}
