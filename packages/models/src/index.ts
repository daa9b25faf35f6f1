import './runtimes/onnx/telemetry.js';

export { loadModel } from './load.js';
export { Model } from './model.js';
export type {
  LoadModelOptions,
  ModelInput,
  ModelOutput,
  ModelRunOptions,
  NamedBuffers,
  TensorInfo,
} from './options.js';
export { probeRuntimes, type RuntimeStatus } from './runtimes/table.js';
