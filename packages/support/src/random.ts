// Everything random about an epoch comes from these two functions. Saved states rely on them, so they must never
// change.

import { createHash } from 'node:crypto';

/** A 64-bit key for the given seed, epoch and purpose. */
export function keyOf(...parts: readonly (number | string)[]): bigint {
  return createHash('sha256').update(parts.join('/')).digest().readBigUInt64LE();
}

/** Gives for each index a generator of its own, which is SFC32, of numbers from 0 up to 1. */
export function randomStreams(key: bigint): (index: number) => () => number {
  const low = Number(BigInt.asIntN(32, key));
  const high = Number(BigInt.asIntN(32, key >> 32n));
  return (index) => {
    let a = index | 0;
    let b = low ^ (index / 2 ** 32);
    let c = high;
    let counter = 1;
    const next = () => {
      const result = (a + b + counter++) | 0;
      a = b ^ (b >>> 9);
      b = (c + (c << 3)) | 0;
      c = (((c << 21) | (c >>> 11)) + result) | 0;
      return (result >>> 0) / 2 ** 32;
    };
    // The first outputs of neighbouring indices are alike.
    for (let round = 0; round < 16; round++) next();
    return next;
  };
}
