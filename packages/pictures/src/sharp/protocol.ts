// What a decoder and its processes say to each other, as lines of JSON. Bytes and pixels go through a file in memory.
import type { PictureFile } from '../backend.js';
import type { Recipe } from '../options.js';

/** A decoding process's descriptors. */
export const MEMORY_FD = 3;
export const SOCKET_FD = 4;

/** The most bytes that one picture may have. */
export const MAX_FILE_BYTES = 2 ** 30;

export interface PictureTask {
  /** A path, or its bytes. Without one, `part` lies in the file in memory. */
  path: string | number[] | undefined;
  part: PictureFile['part'] | { offset: number; size: number };
  index: number;
}

export interface Task {
  /** Where in the file in memory its samples go, end to end. */
  start: number;
  recipe: Recipe;
  key: string;
  pictures: PictureTask[];
}

/** What a process says when it has started. It says no more if it cannot load sharp. */
export interface Greeting {
  missing?: string;
}

/** A picture's size when upright, or why it is broken. */
export type Outcome = { width: number; height: number } | string;

/** The outcome of each picture, or a failure that no picture is to blame for. */
export type Reply = { outcomes: Outcome[] } | { code: 'BAD_DATA' | 'OUT_OF_MEMORY'; reason: string };
