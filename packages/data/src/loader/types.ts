import type { ArrayOf, Device, DeviceBuffer, DType, Stream } from 'gpu-streams';
import type { Shard } from '../order/shard.js';
import type { Collated } from '../sources/assembler.js';
import type { Dataset } from '../sources/dataset.js';
import type { IndexedSource } from '../sources/get-source.js';
import type { Fields } from '../storage/fields.js';
import type { Batch } from './batch.js';

/** Whatever a loader can read. An iterable needs the option `fields`, and is iterated anew in each epoch. */
export type LoaderSource<F extends Fields, Sample extends object> =
  Dataset<F> | IndexedSource<F, Sample> | AsyncIterable<Sample> | Iterable<Sample>;

/** A buffer if the loader has a device, and a typed array if not. */
export type BatchArray<D extends DType, On> = On extends Device ? DeviceBuffer<D> : ArrayOf<D>;

/** The arrays of a batch, by field. */
export type BatchData<F extends Fields, On> = {
  -readonly [Name in keyof F]: BatchArray<F[Name]['dtype'], On>;
};

type StreamOn<On> = On extends Device ? Stream : undefined;

/** The options of a {@link DataLoader}. */
export interface LoaderOptions<
  F extends Fields = Fields,
  On extends Device | undefined = Device | undefined,
  Transformed = unknown,
  Sample extends object = object,
> {
  /** Where batches are delivered. Without one, they are typed arrays that the caller owns. */
  device?: On;
  /** Samples in a batch, on each rank. Required, unless there is a `batchSampler`. */
  batchSize?: number;
  /** A new order in each epoch. @default false */
  shuffle?: boolean;
  /** A non-negative integer. Shuffling shards needs one. @default random */
  seed?: number;
  /** What becomes of a last batch that is not full. @default 'keep' */
  lastBatch?: 'keep' | 'drop' | 'pad';
  /**
   * How many batches are prepared besides the current one, which bounds the loader's memory.
   * @default 4; for a data set on a device with no `transform`, as many as fit in 64 MiB, from 4 to 64
   */
  prefetch?: number;
  /** Threads that copy a data set's rows. @default two fewer than the cores, from 1 to 16 */
  gatherThreads?: number;
  /** Keeps a whole data set in page-locked or device memory, and gathers with a kernel. @default 'none' */
  cache?: 'none' | 'pinned' | 'device';
  /** This process's part of each epoch. `'env'` reads the rank from torchrun, Open MPI or Slurm. */
  shard?: Shard | 'env';
  /** Ends the running loop, and every later one, with the signal's reason. */
  signal?: AbortSignal;
  /**
   * Runs on each batch in order, ahead of the consumer, and queues its work on `stream`. A record that it
   * returns replaces `batch.data`.
   */
  transform?(
    batch: NoInfer<Batch<BatchData<F, On>, On>>,
    stream: NoInfer<StreamOn<On>>,
  ): Transformed | PromiseLike<Transformed>;
  /** The fields of an iterable's samples. */
  fields?: F;
  /** How many calls of `get` run at a time. @default 8 */
  concurrency?: number;
  /** `'skip'` leaves a sample out of its batch if `get` fails or the sample does not fit. @default 'throw' */
  onError?: 'throw' | 'skip';
  /** Builds each declared field of a batch, in any shape. A bare typed array has one axis. */
  collate?(samples: NoInfer<Sample>[]): Collated | PromiseLike<Collated>;
  /** The indices of each batch of an epoch, in place of `batchSize` and `shuffle`. For `get` sources. */
  batchSampler?(epoch: number): Iterable<ArrayLike<number>> | AsyncIterable<ArrayLike<number>>;
}
