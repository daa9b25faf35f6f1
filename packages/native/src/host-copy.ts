type HostCopy<Result> = (
  array: NodeJS.TypedArray,
  byteOffset: number,
  address: number,
  bytes: number,
  toArray: boolean,
) => Result;

/** Copies between typed arrays and native memory. */
export interface HostCopyAddon {
  hostCopy: HostCopy<void>;
  /** Only for an array that nobody can detach or shrink meanwhile. */
  hostCopyAsync: HostCopy<Promise<void>>;
}
