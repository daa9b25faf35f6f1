// The addon's copies between typed arrays and page-locked memory.

import type { TypedArray } from '#support';
import { native } from './addon.js';
import type { Connection } from './connection.js';

type HostCopy = [array: TypedArray, byteOffset: number, address: number, bytes: number, toArray: boolean];

export function copyOnThisThread(...copy: HostCopy): void {
  native.hostCopy(...copy);
}

/** Only for an array that nobody can detach or shrink meanwhile. */
export function copyOffThread(connection: Connection, ...copy: HostCopy): Promise<void> {
  return connection.guard(native.hostCopyAsync(...copy));
}
