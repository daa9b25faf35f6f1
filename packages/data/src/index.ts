export { findJpegDecoder, type ImageDType } from 'gpu-streams/pictures';
export type { LoaderRoute, LoaderStage, LoaderStats } from './delivery/stats.js';
export type { Path, Paths } from './formats/paths.js';
export type { Dialect } from './formats/tables/reader.js';
export type { Batch } from './loader/batch.js';
export { DataLoader } from './loader/loader.js';
export type { LoaderState, RestoreOptions } from './loader/state.js';
export type { BatchArray, BatchData, BatchExtra, LoaderOptions, LoaderSource } from './loader/types.js';
export type { Indices } from './order/indices.js';
export { currentRank, type Rank } from './order/rank.js';
export type { Shard, Uneven } from './order/shard.js';
export type {
  FieldOf,
  FieldSource,
  FileSource,
  MemorySource,
  TokenSource,
} from './sources/arrays/field-source.js';
export { type DatasetOptions, openDataset } from './sources/arrays/open-dataset.js';
export { type BucketOptions, bucketByLength } from './sources/bucket-by-length.js';
export { concat } from './sources/concat.js';
export { Dataset, type DatasetFile, type PackOptions, type SplitOptions } from './sources/dataset.js';
export {
  type MapContext,
  type MapFunction,
  type MapOptions,
  MappedDataset,
  type SampleOf,
} from './sources/mapped-dataset.js';
export { type MixOptions, type MixPart, mix } from './sources/mix.js';
export {
  type ImageDataset,
  type ImageField,
  type ImageFields,
  type ImageOptions,
  openImages,
} from './sources/pictures/open-images.js';
export type { Collated, CollatedArray } from './sources/samples/collator.js';
export type { IndexedSource } from './sources/samples/get-producer.js';
export { openTable } from './sources/tables/open-table.js';
export type {
  ColumnChoice,
  ColumnOptions,
  ColumnPicker,
  NullValue,
  TableOptions,
} from './sources/tables/options.js';
export type { Progress, ProgressOptions } from './storage/cache/progress.js';
export type {
  AnyField,
  AnyFields,
  ExtraField,
  Field,
  Fields,
  HostArray,
  ListField,
  TextListField,
  TimeUnit,
} from './storage/fields.js';
export { type HostTensor, type LoadTensorsOptions, loadTensors } from './tensors/load-tensors.js';
export { createNpyWriter, NpyWriter } from './tensors/npy-writer.js';
export { type SavedTensor, type SaveTensorsOptions, saveTensors } from './tensors/save-tensors.js';
