import './runtimes/onnx/telemetry.js';

export { type BackendRegistry, registerExecutionProvider } from './execution-provider.js';
export { loadModel } from './load.js';
export { Model } from './model.js';
export type {
  InputShapes,
  LoadModelOptions,
  ModelInput,
  ModelOutput,
  ModelRunOptions,
  ModelStats,
  NamedBuffers,
  TensorInfo,
} from './options.js';
export { probeRuntimes, type RuntimeStatus } from './runtimes/table.js';
