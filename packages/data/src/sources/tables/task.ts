// What the worker threads are asked to do, and the files that they leave in a cache entry.

import type { PlacedColumn } from '../../formats/tables/places.js';
import type { Dialect } from '../../formats/tables/reader.js';
import type { ColumnPlan } from '../../formats/tables/schema.js';
import type { ColumnFault } from '../meanings.js';

/** It changes whenever the same file and options would give another entry. */
export const READER_VERSION = 2;

export const SCHEMA_FILE = 'schema.json';
/** The numbers of the `Places`. */
export const PLACES_FILE = 'places.f64';

export interface Task {
  path: string | Uint8Array;
  piece: number | undefined;
  isGuessing: boolean;
  dialect: Dialect;
  /** The entry's folder. */
  folder: string;
  /** What to store of its rows. Without it, the task is to store the file's schema, or null for a piece that fails. */
  conversion?: { plans: ColumnPlan[]; rows: number; firstRow: number };
  /** Shared memory, for the number of the file's bytes that have been dealt with. */
  progress: Float64Array;
  /** Shared memory, which becomes 1 when the task is no longer wanted. */
  isStopped: Int32Array;
}

/** What a stored table notes besides its own columns. */
export interface TableNotes {
  /** Whether the types were guessed wrongly, or something else went wrong that only a full reading can word. */
  isMisjudged?: boolean;
  placed: PlacedColumn[];
  faults: [column: string, ColumnFault][];
}
