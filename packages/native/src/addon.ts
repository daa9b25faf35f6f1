// The addon's surface. Native objects are small integers, valid until released; addresses are plain numbers.
// A function marked "gated" calls the driver, so the caller must first have entered its gate (driver_gate.h).

import type { HostCopyAddon } from './host-copy.js';
import type { ProgramAddon } from './programs.js';

export type BackendName = 'cuda' | 'opencl';

/** The values of `gpu::MemoryKind`. */
export const MemoryKind = { device: 0, shared: 1, staging: 2 } as const;
export type MemoryKind = (typeof MemoryKind)[keyof typeof MemoryKind];

export interface NativeDeviceInfo {
  name: string;
  kind: 'gpu' | 'cpu';
  memoryBytes: number;
  /** As in {@link NativeDevice}. */
  driverVersion: number;
  architecture: number;
}

export interface NativeDevice {
  id: number;
  context: bigint;
  wakeUp: 'stream-callback' | 'host-function' | 'event-callback';
  driverVersion: number;
  architecture: number;
  /** Empty on OpenCL. */
  uuid: Uint8Array;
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

export interface NativeExposure {
  id: number;
  buffer: ArrayBuffer;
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

/** The memory that JavaScript shares with the addon, for one thread. */
export interface SharedMemory {
  /** A `DriverGate::Words`. */
  gate: ArrayBuffer;
  /** One double, which `poll` sets to the last ticket that has gone to the driver. */
  polled: ArrayBuffer;
  /** A `Submitter::Control`, and the ring that it describes. */
  control: ArrayBuffer;
  ring: ArrayBuffer;
}

export interface Addon extends HostCopyAddon, ProgramAddon {
  connect(
    onWake: (token: number) => void,
    makeError: (code: string, message: string, operation: string, driverError: string, log: string) => Error,
  ): SharedMemory;
  /** Has what lies at an absolute path removed if this thread or the process ends before `dismissGuard` gets the id. */
  guardPath(path: Uint8Array): number;
  dismissGuard(guard: number): void;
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
  /** The bytes that the driver says are free, or -1 if it cannot tell. */
  freeMemory(device: number): Promise<number>;
  withContext(device: number, fn: () => void): void;

  /** May wait for the driver. */
  allocate(device: number, bytes: number): NativeMemory;
  allocateAsync(device: number, kind: MemoryKind, bytes: number): Promise<NativeMemory>;
  isHostMemory(device: number, address: number, bytes: number): boolean;
  clearNow(stream: number, addresses: number[], sizes: number[]): void;
  /** `token` is woken when no ArrayBuffer points at the memory any more. */
  expose(memory: number, address: number, bytes: number, token: number): NativeExposure;
  /** Detaches an exposed buffer, if one is given, and frees the id. False, with nothing done, if it was transferred. */
  revoke(exposure: number, buffer: ArrayBuffer | undefined): boolean;
  /** Keeps the memory, even past the close of its device, until the id returned goes to `releaseMemory`. */
  retainMemory(memory: number): number;
  releaseMemory(id: number): void;

  instantiateGraph(graph: number): Promise<void>;

  /** May wait for the driver. */
  createStream(device: number, priority: number, nonBlocking: boolean): number;
  createStreams(device: number, priority: number, nonBlocking: boolean, count: number): Promise<number[]>;

  /** The last ticket that the stream has reached. Queries never wait for the driver. */
  poll(stream: number): number;
  eventDone(event: number): boolean;
  eventOfTicket(stream: number, ticket: number): number;

  /** Makes no driver call: the event does, on first use. */
  createEvent(device: number, timing: boolean, blockingSync: boolean, interprocess: boolean): number;
  wakeWhenIssued(stream: number, ticket: number, token: number): void;

  /** Larger memory for the encoder, with the same contents. The calls below take the length of the step there. */
  growStep(words: number): ArrayBuffer;
  /** Runs a step on a thread that may wait for room in the driver's queue. */
  detourStep(stream: number, words: number): Promise<void>;
  wakeSubmitter(): void;
  /** Waits for the submission thread to empty its ring. */
  settle(insideGate: boolean): void;
  takeRefusals(): { stream: number; ticket: number; error: unknown }[];
  /** Tells the submission thread the last of a stream's steps to skip after a refusal. */
  resumeAfter(stream: number, ticket: number): void;
  /** Adds to the process's count of a device's queue entries, unless that would pass `ceiling`. */
  claimEntries(device: number, entries: number, ceiling: number, safe: number): boolean;
  prepareBatching(stream: number): Promise<void>;
  setBatching(stream: number, batches: boolean): void;

  // Everything from here on is gated.
  wrapStream(device: number, handle: bigint, owning: boolean): number;
  streamInfo(stream: number): NativeStreamInfo;
  streamIdle(stream: number): boolean;
  /** With `marks`, the step gets the stream's next ticket, even if this throws. */
  runStep(stream: number, words: number, marks: boolean): void;
  captureGraph(stream: number, words: number): number;
  /** On CUDA this occupies the stream `side` until then. */
  wakeWhenReached(stream: number, ticket: number, side: number, token: number): void;

  wrapEvent(device: number, handle: bigint, owning: boolean): number;
  importEvent(device: number, bytes: Uint8Array): number;
  exportEvent(event: number): Uint8Array;
  eventHandle(event: number): bigint;
  elapsed(from: number, to: number): number;
}
