import { byteLengthOf, type Fields } from '../storage/fields.js';
import type { Settings } from './settings.js';

const MIB = 2 ** 20;
const DEFAULT_PREFETCH = 4;

/** The size of the prefetch ring. */
export interface Ring {
  /** How many loads exist at a time. */
  depth: number;
  batchesPerLoad: number;
}

/**
 * A small batch of a data set reaches a GPU in less time than it takes to wake a thread or to queue a copy, so
 * several share a load of up to 8 MiB, provided that the ring keeps five loads and that each batch starts as
 * aligned as any vector type needs.
 */
export function sizeRing(fields: Fields, { kind, device, transform, batchSize, prefetch }: Settings): Ring {
  if (kind !== 'a data set' || !device || transform)
    return { depth: (prefetch ?? DEFAULT_PREFETCH) + 1, batchesPerLoad: 1 };
  const sizes = Object.values(fields).map((field) => batchSize * byteLengthOf(field));
  const batchBytes = sizes.reduce((sum, size) => sum + size);
  const fitting = (bytes: number) => Math.floor(bytes / batchBytes);
  const batches = (prefetch ?? Math.min(Math.max(fitting(64 * MIB), DEFAULT_PREFETCH), 64)) + 1;
  const isAligned = sizes.every((size) => size % 128 === 0);
  const batchesPerLoad = isAligned ? Math.max(1, Math.min(fitting(8 * MIB), Math.floor(batches / 5))) : 1;
  return { depth: Math.floor(batches / batchesPerLoad), batchesPerLoad };
}
