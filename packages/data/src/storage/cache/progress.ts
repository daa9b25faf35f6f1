import type { AbortOptions } from '#support';

/** How far the work has come that the first opening of some files needs. */
export interface Progress {
  /** `'waiting'` means that another process is doing the work. `done` is then 0. */
  stage: 'indexing' | 'converting' | 'waiting';
  /** What `done` and `total` count. */
  unit: 'bytes' | 'files';
  /** How many of the `unit` have been dealt with. */
  done: number;
  /** It is `undefined` for as long as it is not known. */
  total: number | undefined;
}

/** The options of a call that may have to index or convert files. */
export interface ProgressOptions extends AbortOptions {
  /** Called up to ten times a second, unless the result is in the cache. An error from it ends the call. */
  onProgress?: ((progress: Progress) => void) | undefined;
}
