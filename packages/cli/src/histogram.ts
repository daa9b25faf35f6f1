import type { FileHandle } from 'node:fs/promises';
import { offsets, readFully } from './scan.js';

/** Small enough that counting one slice holds the event loop for well under a millisecond. */
const SLICE_BYTES = 256 * 1024;

/** How often each byte value occurs in a whole file. The counts are doubles, so they stay exact past 2^32. */
export class Histogram {
  readonly counts = new Array<number>(256).fill(0);

  /** Adds the counts of one more part of the file. */
  add(part: Uint32Array): void {
    for (let value = 0; value < 256; value++)
      this.counts[value] = (this.counts[value] ?? 0) + (part[value] ?? 0);
  }

  equals(other: Histogram): boolean {
    return this.counts.every((count, value) => count === other.counts[value]);
  }
}

function countBytes(bytes: Uint8Array): Uint32Array {
  const counts = new Uint32Array(256);
  for (let i = 0; i < bytes.length; i++) {
    const value = bytes[i] ?? 0;
    counts[value] = (counts[value] ?? 0) + 1;
  }
  return counts;
}

/** Reads the file again and counts its bytes in JavaScript, yielding to the event loop after each slice. */
export async function countOnCpu(
  file: FileHandle,
  size: number,
  advance: (bytes: number) => void,
): Promise<Histogram> {
  const histogram = new Histogram();
  const buffer = new Uint8Array(SLICE_BYTES);
  for (const offset of offsets(size, SLICE_BYTES)) {
    const slice = buffer.subarray(0, size - offset);
    await readFully(file, slice, offset);
    histogram.add(countBytes(slice));
    advance(slice.length);
  }
  return histogram;
}
