export type { LoaderStage, LoaderStats } from './delivery/stats.js';
export type { Batch } from './loader/batch.js';
export { DataLoader } from './loader/loader.js';
export type { LoaderState } from './loader/state.js';
export type {
  BatchArray,
  BatchData,
  LoaderOptions,
  LoaderSource,
} from './loader/types.js';
export type { Shard } from './order/shard.js';
export type { Collated } from './sources/assembler.js';
export { Dataset, type DatasetOptions, openDataset } from './sources/dataset.js';
export type {
  FieldOf,
  FieldSource,
  FileSource,
  MemorySource,
  Paths,
  TokenSource,
} from './sources/field-source.js';
export type { IndexedSource } from './sources/get-source.js';
export type { Field, Fields, HostArray } from './storage/fields.js';
