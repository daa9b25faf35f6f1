import type { NativeDevice } from '#native';

/** A device that can be opened. */
export interface DeviceInfo {
  /** Such as `cuda:0` or `opencl:0`. */
  readonly id: string;
  /** As its driver calls it, such as `NVIDIA H200`. */
  readonly name: string;
  /** The driver through which it is used. An NVIDIA GPU may be listed once for each. */
  readonly backend: 'cuda' | 'opencl';
  /** A `cpu` device runs its kernels inside this process. */
  readonly kind: 'gpu' | 'cpu';
  /** All of its memory, used or not. */
  readonly memoryBytes: number;
}

/** The languages of kernel source: OpenCL C and CUDA C++. */
export type Language = 'opencl' | 'cuda';

/**
 * How a wait learns that the device has finished. `adaptive` polls on each turn of the event loop when the end
 * is near and otherwise sleeps; `sleep` never polls; `spin` always does, at the price of a core.
 */
export type WaitMode = 'adaptive' | 'sleep' | 'spin';

/** What an open device and its driver can do. */
export interface Capabilities {
  /** What `compile` takes. */
  readonly languages: readonly Language[];
  /** Whether `load` takes PTX and cubins. */
  readonly loadsBinaries: boolean;
  /** Whether a graph is the driver's own. Otherwise it replays its list of commands. */
  readonly nativeGraphs: boolean;
  /** Whether events can be shared with other processes. */
  readonly interprocessEvents: boolean;
  /** Whether the driver heeds a stream's priority. */
  readonly streamPriorities: boolean;
  /** Whether there is a legacy stream for `nonBlocking: false` to synchronize with. */
  readonly blockingStreams: boolean;
  /** Whether shared buffers lie in host memory, which kernels reach over the bus. */
  readonly sharedIsHostMemory: boolean;
  /** A lower number runs sooner. */
  readonly priorityRange: { readonly least: number; readonly greatest: number };
  /** How the driver wakes a sleeping wait. */
  readonly wakeUp: 'stream-callback' | 'host-function' | 'event-callback';
  /** The size of the largest buffer. */
  readonly maxAllocationBytes: number;
  /** The most threads in a block. A kernel may allow fewer. */
  readonly maxBlockThreads: number;
  /** The most `__shared__` or `__local` memory for a block. */
  readonly maxSharedBytes: number;
  /** CUDA's multiprocessors, or OpenCL's compute units. */
  readonly computeUnits: number;
}

/** What a device holds at one moment. */
export interface DeviceStats {
  /** The bytes of device and shared buffers that are open, or closed but still used by queued work. */
  liveBytes: number;
  /** Idle memory kept for the next allocations. */
  cachedBytes: number;
  /** Page-locked memory that reads and writes pass through. */
  stagingBytes: number;
  /** Streams that are open or still draining. */
  liveStreams: number;
  /** Native events in use. */
  liveEvents: number;
  /** Commands that are not yet known to have ended, on all streams. */
  pendingCommands: number;
}

/** The one place where a back end's name turns into what it can do. */
export function capabilitiesOf({ backend }: DeviceInfo, traits: NativeDevice): Capabilities {
  const cuda = backend === 'cuda';
  const { leastPriority, greatestPriority, wakeUp, maxAllocationBytes, maxBlockThreads, maxSharedBytes } =
    traits;
  return Object.freeze({
    languages: Object.freeze<Language[]>(cuda ? ['opencl', 'cuda'] : ['opencl']),
    loadsBinaries: cuda,
    nativeGraphs: cuda,
    interprocessEvents: cuda,
    streamPriorities: leastPriority !== greatestPriority,
    blockingStreams: cuda,
    sharedIsHostMemory: cuda,
    priorityRange: Object.freeze({ least: leastPriority, greatest: greatestPriority }),
    wakeUp,
    maxAllocationBytes,
    maxBlockThreads,
    maxSharedBytes,
    computeUnits: traits.computeUnits,
  });
}
