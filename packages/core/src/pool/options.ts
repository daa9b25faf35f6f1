import type { AbortOptions } from '#support';
import type { Stream } from '../api/stream.js';
import type { StreamOptions } from '../api/stream-options.js';

/** The options of `device.createPool`. */
export interface PoolOptions {
  /** How many streams the pool has, and so how many jobs run at once: 1 to 1,024. Default: 4. */
  streams?: number | undefined;
  /** Names the streams in traces, as `<name> 1`, `<name> 2` and so on. Default: `'pool'`. */
  name?: string | undefined;
  /** The priority of the streams on the device. Default: `'normal'`. */
  priority?: StreamOptions['priority'];
  /** Whether the streams group their launches, as with `device.createStream`. Default: false. */
  batchLaunches?: boolean | undefined;
}

/** What a job is told besides its stream. */
export interface JobContext {
  /** Aborts when nobody waits for this job's result any more. */
  readonly signal: AbortSignal;
}

/** What a job of `pool.map` is told besides its item and its stream. */
export interface MapContext extends JobContext {
  /** The item's position in the source, from 0. */
  readonly index: number;
}

/** A job: queues work on a stream that it has to itself. */
export type PoolWork<Result> = (stream: Stream, context: JobContext) => Result;

/** The job that `pool.map` runs for each item. */
export type MapWork<Item, Result> = (item: Item, stream: Stream, context: MapContext) => Result;

/** The options of `pool.run`. */
export interface RunOptions<Result = unknown> extends AbortOptions {
  /** Among waiting jobs, a higher priority starts first, and equal ones start in order. Default: 0. */
  priority?: number | undefined;
  /** Gets a result that will never be delivered, so that what it holds can be freed. */
  onDiscard?: ((result: Result) => void) | undefined;
}

/** The options of `pool.map`. */
export interface MapOptions<Item = unknown, Result = unknown> extends RunOptions<Result> {
  /** Whether results come in the source's order, rather than as they are ready. Default: true. */
  ordered?: boolean | undefined;
  /** The most items that are taken from the source and not yet delivered. Default: the pool's size. */
  prefetch?: number | undefined;
  /** Gets an item that was taken from the source and whose job will never start. */
  onDrop?: ((item: Item) => void) | undefined;
}

/** The options of `pool.close`. */
export interface PoolCloseOptions {
  /** Rejects the jobs that have not started with `CANCELLED`, instead of running them. Default: false. */
  cancelPending?: boolean | undefined;
  /** A deadline: aborts every job that is left, and the wait, with the signal's reason. */
  signal?: AbortSignal | undefined;
}
