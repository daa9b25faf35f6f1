import type { BigIntStats } from 'node:fs';

/** Linux takes a file's times from a clock that ticks at least every 10 ms. */
const TICK_MS = 20;
/** FAT's times are in steps of 2 s, and those of other old or remote file systems in steps of 1 s. */
const COARSE_TICK_MS = 2020;

/**
 * Changes whenever the file or folder does, even if its modification time is put back. The device's number is left
 * out, because it differs between the hosts that mount one file system, and between boots.
 */
export function stampOf({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
}

/**
 * The milliseconds to wait between taking a stamp and reading the file. A second change within one tick of the file
 * system's clock leaves the stamp as it is, so the reading must start after that tick.
 */
export function timeToSettle({ ctimeNs, ctimeMs }: BigIntStats): number {
  const tick = ctimeNs % 1_000_000_000n === 0n ? COARSE_TICK_MS : TICK_MS;
  return Math.max(0, Math.min(tick, Number(ctimeMs) + tick - Date.now()));
}
