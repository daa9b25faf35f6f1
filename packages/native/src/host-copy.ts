/** `streaming` writes past the cache. */
type Copy = [
  array: NodeJS.TypedArray,
  byteOffset: number,
  address: number,
  bytes: number,
  toArray: boolean,
  streaming: boolean,
];

/** Copies between typed arrays and native memory. `threads` is the most that take part, the caller included. */
export interface HostCopyAddon {
  hostCopy(...copy: [...Copy, threads: number]): void;
  /** Only for an array that nobody can detach or shrink meanwhile. */
  hostCopyAsync(...copy: Copy): Promise<void>;
  /** Fills all of `to` with the bytes of `from` from `byteOffset` on. */
  copyBetweenArrays(
    to: NodeJS.TypedArray,
    from: NodeJS.TypedArray,
    byteOffset: number,
    hasHugePages: boolean,
    streaming: boolean,
    threads: number,
  ): void;
  /** Asks the system to back an array with huge pages, where it has them. */
  adviseHugePages(array: NodeJS.TypedArray): void;
}
