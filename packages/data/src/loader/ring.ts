import { byteLengthOf, type Fields, sum } from '../storage/fields.js';
import type { Settings } from './settings.js';

const MIB = 2 ** 20;
const DEFAULT_PREFETCH = 4;

/** More room than this is no limit. */
const UNLIMITED = 2 ** 50;

/**
 * The size of the prefetch ring.
 *
 * A small batch of a data set reaches a GPU in less time than it takes to wake a thread or to queue a copy, so
 * several share a load of up to 8 MiB, provided that the ring keeps five loads and that each batch starts as
 * aligned as any vector type needs.
 */
export class Ring {
  readonly batchesPerLoad: number;
  readonly #mostLoads: number;
  /** The bytes that the loads may have in all, if their size shows only as they come. */
  readonly #budget: number | undefined;
  #largestLoad: number | undefined;

  /** `room` is what the device's `memoryLimit` has left. With the default `prefetch`, the ring takes at most half. */
  constructor(fields: Fields, settings: Settings, room = Infinity) {
    const { kind, device, transform, batchSampler, collate, batchSize, prefetch } = settings;
    const sizes = Object.values(fields).map((field) => batchSize * byteLengthOf(field));
    const fitting = (bytes: number) => Math.floor(bytes / (sum(sizes) || 1));
    const isStreamed = kind === 'a data set' && device !== undefined && !transform && !batchSampler;
    const wanted = isStreamed
      ? Math.min(Math.max(fitting(64 * MIB), DEFAULT_PREFETCH), 64)
      : DEFAULT_PREFETCH;
    // A batch that is being staged counts against the limit twice.
    const budget = room / 4;
    const batches =
      prefetch === undefined ? Math.max(1, Math.min(wanted + 1, fitting(budget))) : prefetch + 1;
    const canShare = isStreamed && sizes.every((size) => size % 128 === 0);
    this.batchesPerLoad = canShare ? Math.max(1, Math.min(fitting(8 * MIB), Math.floor(batches / 5))) : 1;
    this.#mostLoads = Math.floor(batches / this.batchesPerLoad);
    if (prefetch === undefined && room < UNLIMITED && (batchSampler || collate)) this.#budget = budget;
  }

  /** How many loads may exist at a time. */
  get depth(): number {
    if (this.#budget === undefined) return this.#mostLoads;
    const fitting = Math.floor(this.#budget / (this.#largestLoad ?? Infinity));
    return Math.max(1, Math.min(fitting, this.#mostLoads));
  }

  /** Learns from the fields of a load. */
  note(fields: Fields): void {
    if (this.#budget === undefined) return;
    this.#largestLoad = Math.max(this.#largestLoad ?? 1, sum(Object.values(fields).map(byteLengthOf)));
  }
}
