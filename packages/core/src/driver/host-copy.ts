// The addon's copies between typed arrays and page-locked memory.

import { availableParallelism } from 'node:os';
import { limitConcurrency, pace, type TypedArray } from '#support';
import { native } from './addon.js';
import type { Connection } from './connection.js';

/** A quarter of the cores are left to the application. Twelve threads nearly fill a PCIe 5 bus. */
export const COPY_THREADS = Math.min(Math.max(Math.floor(0.75 * availableParallelism()), 1), 12);

/** The time to wake threads grows with their number, and the time to copy shrinks, hence the square root. */
function threadsFor(bytes: number): number {
  return bytes < 128 * 2 ** 10 ? 1 : Math.min(Math.round(Math.sqrt(bytes / 2 ** 14)), COPY_THREADS);
}

/** `streaming` writes past the cache. */
export type HostCopy = [
  array: TypedArray,
  byteOffset: number,
  address: number,
  bytes: number,
  toArray: boolean,
  streaming: boolean,
];

/** Other threads help, and have finished when this returns. So it is safe for any array. */
export function copyOnThisThread([array, byteOffset, address, bytes, toArray, streaming]: HostCopy): void {
  native.hostCopy(array, byteOffset, address, bytes, toArray, streaming, threadsFor(bytes));
}

/** With a thread for every piece in flight, this one would have to wait for a core. */
const limitThreads = limitConcurrency(Math.max(COPY_THREADS, 2));

/** Only for an array that nobody can detach or shrink meanwhile. Does nothing if no longer `wanted` at its turn. */
export function copyOffThread(connection: Connection, copy: HostCopy, wanted: () => boolean): Promise<void> {
  const start = async () => {
    // Starting a copy may start a thread, which takes 0.1 ms or more, and a transfer starts up to a dozen at once.
    for (let turn = pace(); turn; turn = pace()) await turn;
    if (wanted()) await native.hostCopyAsync(...copy);
  };
  return connection.guard(limitThreads(start));
}

/** Fills `to` with the bytes of `from` from `byteOffset` on. */
export function copyBetweenArrays(
  to: TypedArray,
  from: TypedArray,
  byteOffset: number,
  { hasHugePages, streaming }: Record<'hasHugePages' | 'streaming', boolean>,
): void {
  native.copyBetweenArrays(to, from, byteOffset, hasHugePages, streaming, threadsFor(to.byteLength));
}

export function adviseHugePages(array: TypedArray): void {
  native.adviseHugePages(array);
}
