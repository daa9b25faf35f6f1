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
export { StreamPool } from './pool.js';
