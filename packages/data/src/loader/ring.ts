import type { Rows, Source } from '../sources/source.js';
import { byteLengthOf, isFixed, isList, itemOf, sum } from '../storage/fields.js';
import type { Settings } from './settings.js';

const MIB = 2 ** 20;
const DEFAULT_PREFETCH = 4;

/** More room than this is no limit. */
const UNLIMITED = 2 ** 50;

/** For a data set on a device with no transform: the default size of the ring, and the limits on its loads. */
const STREAMING = { ringBytes: 64 * MIB, batches: 64, loadBytes: 8 * MIB, fewestLoads: 5 };

/** A load of lists is measured before it is gathered, and has its lengths to copy too, so more batches share it. */
const STREAMING_LISTS = { ...STREAMING, batches: 255 };

/**
 * In place, rows arrive at the link's rate while the thread sleeps, and each wake-up is shared by half of the ring.
 * That has to last a few milliseconds, and loads have to be few, since each costs about 0.2 ms of CPU.
 */
const IN_PLACE = { ringBytes: 256 * MIB, batches: 255, loadBytes: 80 * MIB, fewestLoads: 4 };

/**
 * The size of the prefetch ring.
 *
 * A small batch of a data set reaches a GPU in less time than it takes to wake a thread or to queue a copy, so
 * several share a load, provided that each starts as aligned as any vector type needs.
 */
export class Ring {
  /** Whether it was asked to suit reading in place. */
  readonly isForInPlace: boolean;
  readonly batchesPerLoad: number;
  readonly #mostLoads: number;
  /** The bytes that the loads may have in all, if their size shows only as they come. */
  readonly #budget: number | undefined;
  #largestLoad: number | undefined;

  /** `room` is what the device's `memoryLimit` has left. With the default `prefetch`, the ring takes at most half. */
  constructor({ fields, widths }: Source, settings: Settings, isForInPlace: boolean, room = Infinity) {
    const { kind, device, transform, batchSampler, collate, batchSize, prefetch } = settings;
    const hasLists = Object.values(fields).some(isList);
    // A list's own start is aligned by its source, but its lengths are rows like any others.
    const sizes = Object.values(fields).map(
      (field) => batchSize * (isFixed(field) ? byteLengthOf(field) : isList(field) ? 4 : 0),
    );
    const varying = Object.entries(fields).map(([name, field]) =>
      isFixed(field) ? 0 : batchSize * (widths?.get(name) ?? 0) * byteLengthOf(itemOf(field)),
    );
    const fitting = (bytes: number) => Math.floor(bytes / (sum(sizes) + sum(varying) || 1));
    const isStreamed = kind === 'a data set' && device !== undefined && !transform && !batchSampler;
    const canShare = isStreamed && sizes.every((size) => size % 128 === 0);
    const isRoomy = (device?.info.memoryBytes ?? 0) >= 32 * IN_PLACE.ringBytes;
    const limits = isForInPlace && canShare && isRoomy ? IN_PLACE : hasLists ? STREAMING_LISTS : STREAMING;
    const wanted = Math.max(
      isStreamed ? Math.min(fitting(limits.ringBytes), limits.batches) : 0,
      DEFAULT_PREFETCH,
    );
    // A batch that is being staged counts against the limit twice.
    const budget = room / 4;
    const batches =
      prefetch === undefined ? Math.max(1, Math.min(wanted + 1, fitting(budget))) : prefetch + 1;
    const sharing = Math.min(fitting(limits.loadBytes), Math.floor(batches / limits.fewestLoads));
    this.isForInPlace = isForInPlace;
    this.batchesPerLoad = canShare ? Math.max(1, sharing) : 1;
    this.#mostLoads = Math.floor(batches / this.batchesPerLoad);
    if (prefetch === undefined && room < UNLIMITED && (batchSampler || collate || hasLists))
      this.#budget = budget;
  }

  /** How many loads may exist at a time. */
  get depth(): number {
    if (this.#budget === undefined) return this.#mostLoads;
    const fitting = Math.floor(this.#budget / (this.#largestLoad ?? Infinity));
    return Math.max(1, Math.min(fitting, this.#mostLoads));
  }

  /** Learns from the fields of a load. */
  note(fields: Record<string, Rows>): void {
    if (this.#budget === undefined) return;
    const sizes = Object.values(fields).map((rows) =>
      byteLengthOf('capacity' in rows ? { ...rows, shape: rows.shape.with(0, rows.capacity) } : rows),
    );
    this.#largestLoad = Math.max(this.#largestLoad ?? 1, sum(sizes));
  }
}
