export { Batcher, type BatcherStats, type BatchWork } from './batcher.js';
export type { BatcherOptions } from './batcher-options.js';
export type {
  JobContext,
  MapContext,
  MapOptions,
  MapWork,
  PoolCloseOptions,
  PoolOptions,
  PoolWork,
  RunOptions,
} from './options.js';
export { Pipeline, type PipelineOptions, type StageOptions } from './pipeline/pipeline.js';
export { StreamPool } from './pool.js';
