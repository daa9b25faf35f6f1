import type { Crew, Selection } from '#native';
import type { Dataset } from '../dataset.js';

/** Where one picture's bytes are. */
export interface Located {
  /** For people. A shard's picture has the shard's path, a slash and the member's name. */
  path: string;
  /** The absolute path to open. */
  file: Buffer | string;
  offset: number;
  /** It is `undefined` for the whole file. */
  size: number | undefined;
  label: number | undefined;
}

/** The pictures of some folders, files or tar shards, none of which has been opened. */
export interface Catalogue {
  /** A row for each picture. It has an i32 field `label` only if they have labels, and its other fields are private. */
  rows: Dataset;
  /** The names of the class folders by label. It is empty if there are none. */
  classes: readonly string[];
  /** Finds samples of `rows` or of a view of it. */
  locate(rows: Dataset, crew: Crew, samples: Selection): Promise<Located[]>;
}
