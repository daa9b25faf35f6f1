import type { Device } from 'gpu-streams';
import type { AnyFields, Dataset, HostTensor, LoaderStats, Progress } from 'gpu-streams/data';
import type { DownloadProgress } from 'gpu-streams/tasks';
import type { Parts } from '#support';
import type { InferOptions } from './options.js';

export type Kind = NonNullable<InferOptions['kind']>;

/** How a long opening is followed and ended. */
export interface Following {
  onProgress(progress: Progress | DownloadProgress): void;
  signal: AbortSignal;
}

/** What the command has been asked to do. `parts` gets all that must be closed. */
export interface Request {
  device: Device;
  model: string;
  args: string[];
  options: InferOptions;
  parts: Parts;
  following: Following;
}

/** The results of the batch at `position` among those that were asked for. */
export interface Done {
  position: number;
  outputs: HostTensor[];
  /** How many of its rows were cut to the model's length. */
  truncated: number;
}

/** Takes a broken picture, which is then left out of its batch. */
export type Skip = (error: unknown, index: number) => void;

/** One model on one input. */
export interface Work {
  /** The model's files, and a digest of their content. */
  identity: Promise<{ files: string[]; digest: string }>;
  kind: Kind;
  dataset: Dataset<AnyFields>;
  /** Whether `dataset` is of pictures. */
  hasPaths: boolean;
  /** The names of the outputs. A classifier's are the indices of its `labels`, and their scores. */
  outputs: string[];
  labels?: readonly string[];
  /** How many rows are saved as one batch. */
  batchSize: number;
  /** What the model is fed, in words. */
  feeds: string[];
  /** Whether the same options gave the same results when unfinished work had the format 1. */
  isAsInFormat1?: boolean;
  /** A batch that has only broken pictures may be left out. */
  run(batches: () => Iterable<number[]>, skip: Skip | undefined): AsyncIterable<Done>;
  /** What the loader has done, once `run` has ended. */
  stats?: LoaderStats;
}
