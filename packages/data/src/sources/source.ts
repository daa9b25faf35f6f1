import type { DeviceBuffer } from 'gpu-streams';
import type { Selection } from '#native';
import type { TypedArray } from '#support';
import type { Outline } from '../order/planner.js';
import type { EpochId, Position } from '../order/position.js';
import type { Column, RowSource } from '../storage/column.js';
import type { AnyFields, Field } from '../storage/fields.js';
import type { Dataset } from './dataset.js';
import type { Meanings } from './meanings.js';

/** One field of a group, as values in host memory. */
export interface HostRows extends Field {
  data: TypedArray;
}

/** One field of a group, as samples that are still in their column. Zeros follow them, up to the shape's first axis. */
export interface StoredRows extends Field {
  column: Column;
  samples: Selection;
  /** The rows to allocate, which is the same for all groups of batches where it can be, so that pools have that size. */
  capacity: number;
}

/** One field of a group, as lists that are still in their column. It is one run of values, with a part for each batch. */
export interface PaddedRows extends Omit<StoredRows, 'column'> {
  column: RowSource;
}

/** One field of a group that its source has made on the device, in the group's own memory. */
export interface DeviceRows extends Field {
  buffer: DeviceBuffer;
}

export type Rows = HostRows | StoredRows | PaddedRows | DeviceRows;

/** One batch's part of a field of lists. */
export interface Padding {
  /** Where it starts among the field's values. */
  start: number;
  shape: readonly number[];
  /** The items of each row, without its padding. */
  lengths: Int32Array;
}

/** What a source says about a batch, apart from its values. */
export interface BatchInfo {
  unreadable?: Meanings['unreadable'];
  index: number;
  size: number;
  validSize: number;
  /** Those of the valid samples. */
  indices(): ArrayLike<number>;
  extra?: Record<string, unknown[]>;
  /** By the name of each field of lists. */
  lists?: Map<string, Padding>;
}

/** Consecutive batches that are delivered together. If there are several, each field holds their rows end to end. */
export interface BatchGroup {
  batches: BatchInfo[];
  fields: Record<string, Rows>;
  /** For each field of lists, the lengths of all its rows. */
  lengths?: Record<string, HostRows>;
}

/** A group's share of the device's memory. */
export interface GroupMemory {
  /** Resolves when the memory may be taken. */
  admitted(): Promise<void>;
  /** Has the loader's statistics count the time from now on as reading. */
  enter(stage: 'reading'): void;
  /** Closes `buffer` with the group's batches. */
  own<Buffer extends DeviceBuffer>(buffer: Buffer): Buffer;
}

/** Gives an epoch's next group, or undefined past its end. Calls overlap, and their order is that of the batches. */
export type Reader = (memory: GroupMemory) => Promise<BatchGroup | undefined>;

/** What a source adds to its loader's statistics. */
export interface SourceStats {
  /** Samples that were left out. */
  skipped: number;
  /** The time for which the source has held the event loop. */
  sourceMilliseconds: number;
  /** For pictures, how many each decoder has made. */
  decoded?: Record<'hardware' | 'hybrid' | 'sharp', number>;
}

/** Turns one kind of data into groups of batches. Unless it decodes on the device, it knows nothing of that. */
export interface Source {
  readonly fields: AnyFields;
  /** About how many items a row of each field of varying size takes in a batch, once `prepare` has found out. */
  readonly widths?: ReadonlyMap<string, number> | undefined;
  readonly outline: Outline;
  /** For a data set, the samples of an epoch. */
  datasetIn?(id: EpochId): Dataset<AnyFields>;
  /** Runs before each epoch. */
  prepare?(): Promise<void>;
  /**
   * Starts an epoch. `signal` aborts when the loop ends, however it does.
   * A source may put up to `batchesPerGroup` batches into a group.
   */
  read(from: Position, signal: AbortSignal, batchesPerGroup: number): Reader;
  /** Called when the consumer has had every batch of an epoch that began at `from`. It may fail the loop. */
  endEpoch?(from: Position, signal: AbortSignal): void | Promise<void>;
  close?(): Promise<void>;
}
