import type { FileHandle } from 'node:fs/promises';
import { pace } from '#support';
import { offsets, readFully } from './scan.js';

const READ_BYTES = 2 ** 20;
/** Counting one slice takes well under a millisecond, even before V8 has optimised the loop. */
const SLICE_PAIRS = 2 ** 13;

/** How often each byte value occurs in a whole file. The counts are doubles, so they stay exact past 2^32. */
export class Histogram {
  readonly counts = new Array<number>(256).fill(0);

  /** Adds the counts of one more part of the file. */
  add(part: Uint32Array): void {
    for (let value = 0; value < 256; value++) this.addTo(value, part[value] ?? 0);
  }

  addTo(value: number, count: number): void {
    this.counts[value] = (this.counts[value] ?? 0) + count;
  }

  equals(other: Histogram): boolean {
    return this.counts.every((count, value) => count === other.counts[value]);
  }
}

/** Counts two bytes at a time, which takes half as long. */
function countPairs(pairs: Uint16Array, start: number, counts: Float64Array): void {
  const end = Math.min(start + SLICE_PAIRS, pairs.length);
  for (let i = start; i < end; i++) (counts[pairs[i] as number] as number)++;
}

/** Reads the file again and counts its bytes in JavaScript, letting the event loop turn in between. */
export async function countOnCpu(
  file: FileHandle,
  size: number,
  advance: (bytes: number) => void,
): Promise<Histogram> {
  const histogram = new Histogram();
  const pairCounts = new Float64Array(256 * 256);
  const countParts = async (parts: Iterable<number>) => {
    const buffer = new Uint8Array(READ_BYTES);
    for (const offset of parts) {
      const bytes = buffer.subarray(0, size - offset);
      await readFully(file, bytes, offset);
      const pairs = new Uint16Array(buffer.buffer, 0, bytes.length >> 1);
      for (const start of offsets(pairs.length, SLICE_PAIRS)) {
        countPairs(pairs, start, pairCounts);
        await pace();
      }
      if (bytes.length % 2 === 1) histogram.addTo(bytes.at(-1) as number, 1);
      advance(bytes.length);
    }
  };
  // Two loops share the offsets, so that one counts while the other waits for its read.
  const parts = offsets(size, READ_BYTES);
  await Promise.all([countParts(parts), countParts(parts)]);

  for (let high = 0; high < 256; high++) {
    for (const [low, count] of pairCounts.subarray(256 * high, 256 * (high + 1)).entries()) {
      histogram.addTo(high, count);
      histogram.addTo(low, count);
    }
    await pace();
  }
  return histogram;
}
