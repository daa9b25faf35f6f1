// The arrays that transfers allocate. Touching new memory costs more than copying into it: a page fault for each 4 KiB.

import { constants } from 'node:buffer';
import { type ArrayOf, createArray, type DType, dtypes, type TypedArray } from '#support';
import { adviseHugePages, copyBetweenArrays } from '../driver/host-copy.js';

/** Clearing less than this is not worth avoiding. */
const UNCLEARED_BYTES = 16 * 2 ** 10;
/** From this size on, malloc always maps new pages, and there are enough huge ones for each thread to take its own. */
export const HUGE_PAGES_BYTES = 32 * 2 ** 20;
/** The smallest snapshot whose memory is kept for the next one. */
const SPARE_BYTES = 8 * 2 ** 20;

/** An ordinary array with unspecified contents. The user must not see it until all of it has been written. */
export function unfilledArray<D extends DType>(dtype: D, length: number): ArrayOf<D> {
  const bytes = length * dtypes[dtype].bytes;
  const isCleared = bytes < UNCLEARED_BYTES || bytes > constants.MAX_LENGTH;
  const array = createArray(dtype, isCleared ? length : Buffer.allocUnsafeSlow(bytes).buffer);
  if (bytes >= HUGE_PAGES_BYTES) adviseHugePages(array);
  return array;
}

/** The memory of the last large snapshot that is no longer needed, until the garbage collector takes it. */
let spare: WeakRef<ArrayBufferLike> | undefined;

function takeSpare(bytes: number): ArrayBufferLike | undefined {
  const memory = bytes >= SPARE_BYTES ? spare?.deref() : undefined;
  if (!memory || memory.byteLength < bytes) return undefined;
  spare = undefined;
  return memory;
}

/** A private copy of a range of `array`. */
export function takeSnapshot(dtype: DType, array: TypedArray, byteOffset: number, bytes: number): TypedArray {
  const length = bytes / dtypes[dtype].bytes;
  const used = takeSpare(bytes);
  const snapshot = used ? createArray(dtype, used, 0, length) : unfilledArray(dtype, length);
  copyBetweenArrays(snapshot, array, byteOffset, {
    hasHugePages: bytes >= HUGE_PAGES_BYTES,
    streaming: used !== undefined,
  });
  return snapshot;
}

/** Lets the next snapshot use the memory of this one. */
export function releaseSnapshot({ buffer }: TypedArray): void {
  if (buffer.byteLength >= SPARE_BYTES) spare = new WeakRef(buffer);
}
