export {
  type AbortOptions,
  type ArrayOf,
  type DType,
  dtypes,
  GpuError,
  type GpuErrorCode,
  type GpuErrorDetails,
  type ScalarOf,
  type TypedArray,
} from '#support';
export { DeviceBuffer, SharedBuffer } from './api/buffer.js';
export type { CommandResult } from './api/command-result.js';
export { type EventOptions, GpuEvent, type ReachedEvent } from './api/event.js';
export { Graph, type GraphRecorder } from './api/graph.js';
export type { WrapBufferOptions, WrapOptions } from './api/interop.js';
export {
  type CheckedArguments,
  Kernel,
  type KernelArgument,
  type KernelArguments,
  type ParameterType,
  type Signature,
  type Tuple,
} from './api/kernel.js';
export { Program } from './api/program.js';
export { Stream } from './api/stream.js';
export type * from './api/stream-options.js';
export type { Rectangle } from './commands/copy-2d.js';
export type { Extent, LaunchConfig } from './commands/geometry.js';
export type { CompileOptions, Compiler } from './compile/compile.js';
export type { Lanes } from './compile/signature.js';
export { type AllocOptions, Device } from './device/device.js';
export {
  type DriverStatus,
  listDevices,
  type OpenOptions,
  openDevice,
  probeDrivers,
} from './device/discovery.js';
export type { Capabilities, DeviceInfo, DeviceStats, Language, WaitMode } from './driver/device-info.js';
export type { Shape } from './memory/shape.js';
export * from './pool/index.js';
export * from './trace/index.js';
