export { Dataset, type DatasetOptions, openDataset } from './dataset/dataset.js';
export type {
  FieldOf,
  FieldSource,
  FileSource,
  MemorySource,
  Paths,
  TokenSource,
} from './dataset/sources.js';
export type { Field, Fields, HostArray } from './fields.js';
export type { Batch } from './loader/batch.js';
export { DataLoader } from './loader/loader.js';
export type { Shard } from './loader/shard.js';
export type { LoaderState } from './loader/state.js';
export type { LoaderStage, LoaderStats } from './loader/stats.js';
export type {
  BatchArray,
  BatchData,
  Collated,
  IndexedSource,
  LoaderOptions,
  LoaderSource,
} from './loader/types.js';
