export type { AbortOptions } from '#support';
export {
  type ArrayOf,
  type DType,
  dtypes,
  GpuError,
  type GpuErrorCode,
  type GpuErrorDetails,
  type ScalarOf,
  type TypedArray,
} from '#support';
export { DeviceBuffer, SharedBuffer } from './buffer.js';
export type { CommandResult } from './command-result.js';
export type { CompileOptions } from './compile/compile.js';
export { Device } from './device.js';
export type { Capabilities, DeviceInfo, DeviceStats, Language, WaitMode } from './device-info.js';
export { type DriverStatus, listDevices, type OpenOptions, openDevice, probeDrivers } from './discovery.js';
export { type EventOptions, GpuEvent, type ReachedEvent } from './event.js';
export { Graph, type GraphRecorder } from './graph.js';
export type { WrapBufferOptions, WrapOptions } from './interop.js';
export {
  type CheckedArguments,
  Kernel,
  type KernelArgument,
  type KernelArguments,
  type ParameterType,
  type Signature,
} from './kernel.js';
export type { Extent, LaunchConfig } from './operations/geometry.js';
export * from './pool/index.js';
export { Program } from './program.js';
export type { Shape } from './shape.js';
export { Stream } from './stream.js';
export type * from './stream-options.js';
export type { SpanKind, TraceSpan } from './trace/span.js';
export { Trace, TraceRecording } from './trace/trace.js';
