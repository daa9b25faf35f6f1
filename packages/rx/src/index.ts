export { fromGpuEvent } from './creators/from-gpu-event.js';
export { fromStream } from './creators/from-stream.js';
export { mapIterableGpu } from './creators/map-iterable-gpu.js';
export { concatMapGpu } from './operators/concat-map-gpu.js';
export { exhaustMapGpu } from './operators/exhaust-map-gpu.js';
export { latestMapGpu } from './operators/latest-map-gpu.js';
export { mergeMapGpu } from './operators/merge-map-gpu.js';
export { switchMapGpu } from './operators/switch-map-gpu.js';
export type { GpuWork, MergeOptions, OperatorOptions, Overflow, QueueOptions } from './options.js';
