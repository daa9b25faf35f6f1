import type { ArrayOf, Device, DeviceBuffer, DType, Stream } from 'gpu-streams';
import type { Indices } from '../order/indices.js';
import type { Shard } from '../order/shard.js';
import type { Dataset } from '../sources/dataset.js';
import type { MappedDataset, SampleOf } from '../sources/mapped-dataset.js';
import type { Collated } from '../sources/samples/collator.js';
import type { IndexedSource } from '../sources/samples/get-producer.js';
import type { AnyFields, ExtraField, Fields, TextListField } from '../storage/fields.js';
import type { Batch } from './batch.js';

/** Whatever a loader can read. An iterable needs the option `fields`, and is iterated anew in each epoch. */
export type LoaderSource<F extends AnyFields, Sample extends object> =
  // With a second `get` in the union, the compiler would not type the parameters of the user's.
  | Omit<Dataset<F>, 'get'>
  | MappedDataset<F, Sample>
  | IndexedSource<F, Sample>
  | AsyncIterable<Sample>
  | Iterable<Sample>;

/** A buffer if the loader has a device, and a typed array if not. */
export type BatchArray<D extends DType, On> = On extends Device ? DeviceBuffer<D> : ArrayOf<D>;

/** The arrays of a batch, by field. Strings and bytes are not among them. */
export type BatchData<F extends AnyFields, On> = {
  -readonly [Name in keyof F as F[Name] extends ExtraField | TextListField ? never : Name]: BatchArray<
    F[Name]['dtype'] & DType,
    On
  >;
};

/** What a batch has besides its arrays: the declared strings and bytes, and the samples' undeclared fields. */
export type BatchExtra<F extends AnyFields, Sample = object> = {
  -readonly [Name in keyof F as F[Name] extends ExtraField | TextListField
    ? Name
    : never]: SampleOf<F>[Name][];
} & {
  -readonly [Name in Exclude<keyof Sample, keyof F>]-?: Sample[Name][];
} & ('hasPaths' extends keyof F['image'] ? { path: string[] } : unknown) &
  Record<string, unknown[]>;

/** The stream that `transform` gets: none without a device. */
type StreamOn<On> = On extends Device ? Stream : undefined;

/** The options of a {@link DataLoader}. */
export interface LoaderOptions<
  F extends AnyFields = Fields,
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
  /** One number for each sample, by which an epoch's `length` samples are drawn, with replacement. Not for iterables. */
  weights?: ArrayLike<number>;
  /** Shuffles an iterable by holding this many samples back, and giving a random one of them each time. */
  shuffleBuffer?: number;
  /** A non-negative integer. A random order with `shard` needs one. @default random if the order is, and otherwise 0 */
  seed?: number;
  /** What becomes of a last batch that is not full. @default 'keep' */
  lastBatch?: 'keep' | 'drop' | 'pad';
  /** What lists of varying length are padded with: one value for all, or one for each of some fields. @default 0 */
  padValue?: number | bigint | Readonly<Record<string, number | bigint>>;
  /**
   * How many batches are prepared besides the current one, which bounds the loader's memory.
   * @default 4; for a data set on a device with no `transform`, as many as fit in 64 MiB, from 4 to 64 (255 with lists), or in
   * 256 MiB while it is read in place; and fewer where they would take more than half of what the device's `memoryLimit` has left
   */
  prefetch?: number;
  /** Threads that copy a data set's rows. @default two fewer than the cores, from 1 to 16 */
  gatherThreads?: number;
  /**
   * How a data set reaches a device. `'none'` has threads stage its rows. `'auto'` does so too, until a kernel can
   * read them in place. `'pinned'` and `'device'` keep a copy of it there. @default 'auto'
   */
  cache?: 'auto' | 'none' | 'pinned' | 'device';
  /**
   * This process's part of each epoch. `'env'` reads the rank from torchrun, MPI or Slurm's srun, and `'none'` is all of
   * it. One of several ranks that such a launcher has started must choose.
   */
  shard?: Shard | 'env' | 'none';
  /** Ends the running loop, and every later one, with the signal's reason. */
  signal?: AbortSignal;
  /**
   * Runs on each batch in order, ahead of the consumer, and queues its work on `stream`. A record that it
   * returns replaces `batch.data`. If a command on `stream` fails, so does the loop, at that batch.
   */
  transform?(
    batch: NoInfer<Batch<BatchData<F, On>, On, BatchExtra<F, Sample>>>,
    stream: NoInfer<StreamOn<On>>,
  ): Transformed | PromiseLike<Transformed>;
  /** The fields of an iterable's samples. */
  fields?: F;
  /**
   * How many calls of `get` or of a `map` function run at a time. For a module, that is the number of threads, and for
   * pictures that of the processes that run sharp; neither is more than the cores. @default 8, and 32 for pictures
   */
  concurrency?: number;
  /**
   * What to do when `get` or a `map` function fails, a sample does not fit or a picture is broken. `'skip'` leaves the sample out of its
   * batch, and so does a function, unless it throws. @default 'throw'
   */
  onError?: 'throw' | 'skip' | ((error: unknown, index: number) => unknown);
  /** Builds each declared field of a batch, in any shape. A bare typed array has one axis. */
  collate?(samples: NoInfer<Sample>[]): Collated | PromiseLike<Collated>;
  /** The indices of each batch of an epoch, in place of `batchSize` and `shuffle`. Not for iterables. */
  batchSampler?(epoch: number, context: { seed: number }): Iterable<Indices> | AsyncIterable<Indices>;
}
