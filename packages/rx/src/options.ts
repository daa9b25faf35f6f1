import type { JobContext, Stream } from 'gpu-streams';

/** The job that an operator runs for a value. Its result is emitted once its device work has ended. */
export type GpuWork<Value, Result> = (value: Value, stream: Stream, context: JobContext) => Result;

/**
 * The options of every operator. Each source value reaches either the job or `onDrop`, and each result reaches
 * either the subscriber or `onDiscard`.
 */
export interface OperatorOptions<Value = unknown, Result = unknown> {
  /** The priority of the jobs in the pool. Default: 0. */
  priority?: number | undefined;
  /** Gets a source value whose job will never start, so that what it holds can be freed. */
  onDrop?: ((value: Value) => void) | undefined;
  /** Gets a result that will never be emitted, once its device work has ended. */
  onDiscard?: ((result: Result) => void) | undefined;
}

/** What becomes of a value that finds the queue full: an `OVERFLOW` error, or one value is dropped. */
export type Overflow = 'error' | 'dropOldest' | 'dropNewest';

/** The options of the operators that queue values. */
export interface QueueOptions<Value = unknown, Result = unknown> extends OperatorOptions<Value, Result> {
  /** The most values that may wait for their turn: 0 or more, or `Infinity`. Default: 1,024. */
  maxQueued?: number | undefined;
  /** What becomes of a value that finds the queue full. Default: `'error'`. */
  overflow?: Overflow | undefined;
}

/** The options of `mergeMapGpu`. */
export interface MergeOptions<Value = unknown, Result = unknown> extends QueueOptions<Value, Result> {
  /** The most jobs that one subscription has in the pool at once. Default: the pool's size. */
  concurrency?: number | undefined;
}
