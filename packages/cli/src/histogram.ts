import type { FileHandle } from 'node:fs/promises';
import { pace } from '#support';
import { offsets, readFully } from './scan.js';

const READ_BYTES = 2 ** 20;
/** Counting one slice takes well under a millisecond, even before V8 has optimised the loop. */
const SLICE_BYTES = 2 ** 13;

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

function countBytes(bytes: Uint8Array, start: number, end: number, counts: Uint32Array): void {
  for (let i = start; i < end; i++) (counts[bytes[i] as number] as number)++;
}

/** Reads the file again and counts its bytes in JavaScript, letting the event loop turn in between. */
export async function countOnCpu(
  file: FileHandle,
  size: number,
  advance: (bytes: number) => void,
): Promise<Histogram> {
  const histogram = new Histogram();
  const countPart = async (parts: Iterable<number>) => {
    const buffer = new Uint8Array(READ_BYTES);
    const counts = new Uint32Array(256);
    for (const offset of parts) {
      const bytes = buffer.subarray(0, size - offset);
      await readFully(file, bytes, offset);
      for (const start of offsets(bytes.length, SLICE_BYTES)) {
        countBytes(bytes, start, Math.min(start + SLICE_BYTES, bytes.length), counts);
        await pace();
      }
      histogram.add(counts);
      counts.fill(0);
      advance(bytes.length);
    }
  };
  // Two loops share the offsets, so that one counts while the other waits for its read.
  const parts = offsets(size, READ_BYTES);
  await Promise.all([countPart(parts), countPart(parts)]);
  return histogram;
}
