/**
 * For memory of which the library writes every byte that it hands out. Some of it is written by native threads, unseen
 * by the stream, whose clearing would then wipe their work.
 */
export const UNCLEARED = Object.freeze({ zero: false });
