// The addon's surface. Native objects are small integers, valid until released; addresses are plain numbers.
// A function marked "gated" calls the driver, so the caller must first have entered its gate (driver_gate.h).

import type { HostCopyAddon } from './host-copy.js';

export type BackendName = 'cuda' | 'opencl';

/** The values of `gpu::MemoryKind`. */
export const MemoryKind = { device: 0, shared: 1, staging: 2 } as const;
export type MemoryKind = (typeof MemoryKind)[keyof typeof MemoryKind];

export interface NativeDeviceInfo {
  name: string;
  kind: 'gpu' | 'cpu';
  memoryBytes: number;
}

export interface NativeDevice {
  id: number;
  context: bigint;
  wakeUp: 'stream-callback' | 'host-function' | 'event-callback';
  driverVersion: number;
  architecture: number;
  leastPriority: number;
  greatestPriority: number;
  maxAllocationBytes: number;
  maxBlock: [number, number, number];
  maxBlockThreads: number;
  maxSharedBytes: number;
  computeUnits: number;
  /** How much of the driver's bounded queue one launch or copy takes. */
  entriesPerCommand: number;
}

export interface NativeMemory {
  id: number;
  address: number;
}

export interface NativeStreamInfo {
  handle: bigint;
  priority: number;
  nonBlocking: boolean;
  queueSize?: number;
}

/** CUDA gives `size`; OpenCL gives `type` and `local`. */
export interface NativeParameter {
  size: number;
  type: string;
  local: boolean;
}

export interface NativeKernelInfo {
  name: string;
  symbol: string;
  parameters: NativeParameter[];
  maxBlockThreads: number;
  maxDynamicSharedBytes: number;
  /** Zeros unless the source fixes the block's size. */
  requiredBlock: [number, number, number];
}

export interface NativeProgram {
  id: number;
  kernels: NativeKernelInfo[];
}

export interface Addon extends HostCopyAddon {
  /** Returns the memory of this thread's `DriverGate::Words` and `LaunchRecord`. */
  connect(
    onWake: (token: number) => void,
    makeError: (code: string, message: string, operation: string, driverError: string, log: string) => Error,
  ): { gate: ArrayBuffer; launch: ArrayBuffer };
  wakeAfter(microseconds: number, token: number): void;
  settleForExit(): void;
  /** Tells the garbage collector about memory that collecting would free. */
  reportMemory(change: number): void;
  /** Gated. For streams and events, which the driver destroys at once. */
  release(id: number): void;
  releaseAsync(ids: number[]): Promise<void>;

  listDevices(backend: BackendName): Promise<NativeDeviceInfo[]>;
  openDevice(backend: BackendName, ordinal: number, forceHostFunction: boolean): Promise<NativeDevice>;
  /** Releases the device and every object made on it. */
  closeDevice(device: number): Promise<void>;
  withContext(device: number, fn: () => void): void;

  /** May wait for the driver. */
  allocate(device: number, bytes: number): NativeMemory;
  allocateAsync(device: number, kind: MemoryKind, bytes: number): Promise<NativeMemory>;
  isHostMemory(device: number, address: number, bytes: number): boolean;
  expose(memory: number, address: number, bytes: number): { id: number; buffer: ArrayBuffer };
  /** Detaches an exposed buffer. False if something else may still reach its memory. */
  revoke(exposure: number, buffer: ArrayBuffer | undefined): boolean;

  openNvrtc(candidates: string[]): Promise<string>;
  compileCuda(source: string, options: string[], architecture: number): Promise<Uint8Array>;
  loadProgram(device: number, code: Uint8Array, options: string): Promise<NativeProgram>;
  /** `sizes` has the bytes of each scalar argument, and 0 for each pointer. */
  createKernel(program: number, index: number, sizes: number[]): number;
  instantiateGraph(graph: number): Promise<void>;

  /** May wait for the driver. */
  createStream(device: number, priority: number, nonBlocking: boolean): number;
  createStreams(device: number, priority: number, nonBlocking: boolean, count: number): Promise<number[]>;

  /** The last ticket that the stream has reached. Queries never wait for the driver. */
  poll(stream: number): number;
  eventDone(event: number): boolean;
  eventOfTicket(stream: number, ticket: number): number;

  // Everything from here on is gated.
  wrapStream(device: number, handle: bigint, owning: boolean): number;
  streamInfo(stream: number): NativeStreamInfo;
  streamIdle(stream: number): boolean;
  /** Launches what the launch record describes. */
  launch(stream: number): void;
  copy(stream: number, to: number, from: number, bytes: number, hostToHost: boolean): void;
  fill(stream: number, to: number, bytes: number, pattern: Uint8Array): void;
  map(stream: number, address: number, bytes: number, writable: boolean): void;
  unmap(stream: number, address: number): void;
  /** Ends a step of the stream, and gives it the next ticket. */
  mark(stream: number): void;
  waitForTicket(stream: number, other: number, ticket: number): void;
  /** On CUDA this occupies the stream `side` until then. */
  wakeAtTicket(stream: number, ticket: number, side: number, token: number): void;
  beginCapture(stream: number): void;
  endCapture(stream: number): number;
  launchGraph(stream: number, graph: number): void;

  createEvent(device: number, timing: boolean, blockingSync: boolean, interprocess: boolean): number;
  wrapEvent(device: number, handle: bigint, owning: boolean): number;
  importEvent(device: number, bytes: Uint8Array): number;
  exportEvent(event: number): Uint8Array;
  eventHandle(event: number): bigint;
  elapsed(from: number, to: number): number;
  recordEvent(stream: number, event: number): void;
  waitForEvent(stream: number, event: number): void;
}
