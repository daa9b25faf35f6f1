// The index is a stored table in the cache, with one more file that says when it is out of date.

/** Goes up with any change to what is stored, or to which pictures are listed in what order. */
export const INDEX_VERSION = 3;

export const INDEX_FIELDS = {
  /** The picture's path from its root. */
  name: { dtype: 'bytes', shape: [] },
  /** The number of its root, and then its offset and size in a shard. */
  place: { dtype: 'f64', shape: [3] },
  /** Only pictures that have labels have this column. */
  label: { dtype: 'i32', shape: [] },
} as const;

export interface IndexMeta {
  classes: string[];
  fingerprint: string;
  /** How many pictures each root has. */
  counts: number[];
  /** Each opening gives these again. */
  warnings: string[];
}

/** JSON: the path and stamp of each folder that was walked. */
export const STAMPS_FILE = 'folders.json';
