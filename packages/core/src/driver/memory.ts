// The addon's calls that make memory, and show it to the host.

import { MemoryKind, type NativeExposure, type NativeMemory } from '#native';
import { native, sleepOn } from './addon.js';
import type { Connection } from './connection.js';

export type { NativeMemory };

/** May wait for the driver. */
export function allocateNow(connection: Connection, bytes: number): NativeMemory {
  return connection.call(() => native.allocate(connection.id, bytes));
}

/** Waits for the driver. */
export function freeNow(memory: number): void {
  native.release(memory);
}

export function allocateOffThread(
  connection: Connection,
  kind: keyof typeof MemoryKind,
  bytes: number,
): Promise<NativeMemory> {
  return connection.guard(native.allocateAsync(connection.id, MemoryKind[kind], bytes));
}

/** Throws if the driver can tell that there is no such memory. */
export function isHostMemory(connection: Connection, address: number, bytes: number): boolean {
  return connection.call(() => native.isHostMemory(connection.id, address, bytes));
}

/** Tells the garbage collector about memory that collecting would free. */
export function reportMemory(change: number): void {
  native.reportMemory(change);
}

/** Sets the bytes at each address to zero, on an idle stream, and waits for that. */
export function clearNow(connection: Connection, stream: number, addresses: number[], sizes: number[]): void {
  connection.throwIfLost();
  connection.call(() => native.clearNow(stream, addresses, sizes));
}

/**
 * An ArrayBuffer over some of an allocation, and the id by which to revoke it. It does not keep the memory.
 * `onUnreachable` is called once the buffer, or whatever it was transferred to, has been detached or collected.
 */
export function expose(
  memory: number,
  address: number,
  bytes: number,
  onUnreachable: () => void,
): NativeExposure {
  return sleepOn(onUnreachable, (token) => native.expose(memory, address, bytes, token));
}

/** Detaches an exposed buffer and frees its id, or without one only frees the id. False if it was transferred. */
export function revoke(exposure: number, buffer: ArrayBuffer | undefined): boolean {
  return native.revoke(exposure, buffer);
}

/** Keeps an allocation's pages, even past the close of its device, until the returned function is called. */
export function retainMemory(memory: number): () => void {
  const id = native.retainMemory(memory);
  return () => native.releaseMemory(id);
}
