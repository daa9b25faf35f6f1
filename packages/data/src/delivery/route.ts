import type { DeviceBuffer } from 'gpu-streams';
import type { Dataset } from '../sources/dataset.js';
import type { Rows } from '../sources/source.js';
import type { AnyFields, HostArray } from '../storage/fields.js';
import type { Load } from './load.js';
import type { LoaderRoute } from './stats.js';

/** A field that has arrived. A device buffer belongs to its load. */
export type Delivered = DeviceBuffer | HostArray;

/** The way that rows take from their source to the consumer. */
export interface Route {
  readonly name: LoaderRoute;
  /** Runs before each epoch, with that epoch's samples if they are a data set's. */
  prepare?(signal: AbortSignal, samples: Dataset<AnyFields> | undefined): Promise<void>;
  /** Runs when an epoch's first batch has been handed out, and starts whatever must not delay that. */
  improve?(): void;
  /** Gives an array for each field of a group. Once this settles, nothing writes to the load's memory any more. */
  deliver(fields: Record<string, Rows>, load: Load): Promise<Record<string, Delivered>>;
  close?(): void;
}
