// What a loader and its decoding processes say to each other, as lines of JSON. The pixels go through a file in memory.

/** A decoding process's descriptors. */
export const ARENA_FD = 3;
export const SOCKET_FD = 4;

/** The most bytes that one picture may have. */
export const MAX_FILE_BYTES = 2 ** 30;

export interface PictureTask {
  /** A path, or its bytes. Without one, the picture is in the arena. */
  file: string | number[] | undefined;
  offset: number;
  /** It is `undefined` for the whole file. */
  size: number | undefined;
  index: number;
  /** Where in the arena the sample goes. */
  target: number;
}

export interface Task {
  key: string;
  pictures: PictureTask[];
}

/** What a process says when it has started. It says no more if it cannot load sharp. */
export interface Greeting {
  missing?: string;
}

/** For each picture of a task, why it is broken, or null. `fault` is a failure that no picture is to blame for. */
export type Reply = { failures: (string | null)[] } | { fault: string };
