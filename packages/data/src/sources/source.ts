import type { Selection } from '#native';
import type { TypedArray } from '#support';
import type { Position } from '../order/position.js';
import type { Column } from '../storage/column.js';
import type { Field, Fields } from '../storage/fields.js';

/** One field of a parcel, as values in host memory. */
export interface HostRows extends Field {
  data: TypedArray;
}

/** One field of a parcel, as rows that are still in their column. Zeros follow them, up to the shape's first axis. */
export interface StoredRows extends Field {
  column: Column;
  selection: Selection;
  /** The rows to allocate, which is the same for all parcels where it can be, so that pools have that size. */
  capacity: number;
}

export type Rows = HostRows | StoredRows;

/** What a source says about a batch, apart from its values. */
export interface BatchInfo {
  index: number;
  size: number;
  validSize: number;
  /** Those of the valid samples. */
  indices(): ArrayLike<number>;
  extra?: Record<string, unknown[]>;
}

/** Consecutive batches that are delivered together. If there are several, each field holds their rows end to end. */
export interface Parcel {
  batches: BatchInfo[];
  fields: Record<string, Rows>;
}

/** Gives an epoch's next parcel, or undefined past its end. Calls overlap, and their order is that of the batches. */
export type Reader = () => Promise<Parcel | undefined> | Parcel | undefined;

/** Turns one kind of data into parcels. It knows nothing of devices. */
export interface Source {
  readonly fields: Fields;
  /** Batches in an epoch, if that is known. */
  readonly batches: number | undefined;
  /** Identifies the source in a saved state. */
  readonly fingerprint: string;
  /**
   * Starts an epoch. `signal` aborts when the loop ends, however it does.
   * A source may put up to `batchesPerParcel` batches into a parcel.
   */
  read(from: Position, signal: AbortSignal, batchesPerParcel: number): Reader;
}
