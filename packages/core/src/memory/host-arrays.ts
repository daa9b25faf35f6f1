// The arrays that transfers allocate. Touching new memory costs more than copying into it: a page fault for each 4 KiB.

import { constants } from 'node:buffer';
import { type ArrayOf, createArray, type DType, dtypes, type TypedArray } from '#support';
import { adviseHugePages, copyToNewArray } from '../driver/host-copy.js';

/** Clearing less than this is not worth avoiding. */
const UNCLEARED_BYTES = 16 * 2 ** 10;
/** From this size on there are enough huge pages for several threads to take one each. */
const HUGE_PAGES_BYTES = 8 * 2 ** 20;

/** An ordinary array with unspecified contents. The user must not see it until all of it has been written. */
export function unfilledArray<D extends DType>(dtype: D, length: number): ArrayOf<D> {
  const bytes = length * dtypes[dtype].bytes;
  const isCleared = bytes < UNCLEARED_BYTES || bytes > constants.MAX_LENGTH;
  const array = createArray(dtype, isCleared ? length : Buffer.allocUnsafeSlow(bytes).buffer);
  if (bytes >= HUGE_PAGES_BYTES) adviseHugePages(array);
  return array;
}

/** A copy of `length` elements of `array`, from the byte `byteOffset` on. */
export function copyOf(dtype: DType, array: TypedArray, byteOffset: number, length: number): TypedArray {
  const copy = unfilledArray(dtype, length);
  copyToNewArray(copy, array, byteOffset, copy.byteLength >= HUGE_PAGES_BYTES);
  return copy;
}
