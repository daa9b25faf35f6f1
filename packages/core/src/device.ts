import {
  type AbortOptions,
  abortable,
  checkChoice,
  checkFlag,
  checkInteger,
  checkOptions,
  checkString,
  type DType,
  type GpuError,
  signalOf,
} from '#support';
import { DeviceBuffer, SharedBuffer } from './buffer.js';
import { type CompileOptions, compile, load } from './compile/compile.js';
import type { Capabilities, DeviceInfo, DeviceStats } from './device-info.js';
import { Context, type ContextSettings } from './engine/context.js';
import { checkDeadlock } from './engine/deadlock.js';
import { Lane } from './engine/lane.js';
import { allEnded, throwIfFailed } from './engine/wait.js';
import { checkEvent, createMarker, type EventOptions, GpuEvent } from './event.js';
import { capture, type Graph, type GraphRecorder } from './graph.js';
import {
  importEvent,
  type WrapBufferOptions,
  type WrapOptions,
  wrapBuffer,
  wrapEvent,
  wrapStream,
} from './interop.js';
import { type PoolOptions, StreamPool } from './pool/index.js';
import type { Program } from './program.js';
import { layoutOf, type Shape } from './shape.js';
import { Stream } from './stream.js';
import type { StreamOptions } from './stream-options.js';
import { TraceRecording } from './trace/trace.js';

/** An open GPU or CPU, from `openDevice`. It makes everything else, and closing it ends all of that. */
export class Device implements AsyncDisposable {
  readonly info: DeviceInfo;
  readonly capabilities: Capabilities;
  /** Resolves with the error if the device faults. Everything pending has then been rejected, and later calls throw. */
  readonly lost: Promise<GpuError>;
  readonly #context: Context;
  #defaultStream: Stream | undefined;
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(settings: ContextSettings) {
    this.info = settings.info;
    this.capabilities = settings.capabilities;
    this.#context = new Context(this, settings);
    this.lost = new Promise((resolve) => this.#context.onFault.add(resolve));
  }

  /** The `CUcontext`, which is the device's primary one, or the `cl_context`. */
  get contextHandle(): bigint {
    this.#context.assertUsable('contextHandle');
    return this.#context.traits.context;
  }

  /** An ordinary stream, not CUDA's legacy one. If it is closed, another takes its place. */
  get defaultStream(): Stream {
    if (this.#defaultStream?.closed !== false) this.#defaultStream = this.createStream({ name: 'default' });
    return this.#defaultStream;
  }

  get closed(): boolean {
    return this.#context.closed;
  }

  /** @internal */
  get context(): Context {
    return this.#context;
  }

  /** A buffer with undefined contents, from the pool. Only when nothing there fits does it wait for the driver. */
  alloc<D extends DType>(dtype: D, shape: Shape): DeviceBuffer<D> {
    this.#context.assertUsable('alloc');
    const layout = layoutOf(dtype, shape);
    return new DeviceBuffer(dtype, layout, this.#context.memory.allocate(layout.byteLength));
  }

  /** Like {@link alloc}, but it never blocks, and reclaims what it can before it gives up. */
  async allocAsync<D extends DType>(dtype: D, shape: Shape): Promise<DeviceBuffer<D>> {
    const layout = layoutOf(dtype, shape);
    return new DeviceBuffer(
      dtype,
      layout,
      await this.#context.memory.allocateAsync(layout.byteLength, false),
    );
  }

  /** A buffer that the host can map: SVM on OpenCL, and page-locked host memory on CUDA. */
  async allocShared<D extends DType>(dtype: D, shape: Shape): Promise<SharedBuffer<D>> {
    const layout = layoutOf(dtype, shape);
    return new SharedBuffer(dtype, layout, await this.#context.memory.allocateAsync(layout.byteLength, true));
  }

  /** Compiles OpenCL C, on either back end, or CUDA C++, and loads its kernels. */
  compile(source: string, options?: CompileOptions): Promise<Program> {
    return compile(this.#context, source, options);
  }

  /** Loads PTX or a cubin. This needs no NVRTC. */
  load(code: Uint8Array | string): Promise<Program> {
    return load(this.#context, code);
  }

  createStream(options?: StreamOptions): Stream {
    const context = this.#context;
    context.assertUsable('createStream');
    const {
      name,
      priority = 'normal',
      nonBlocking,
    } = checkOptions('createStream', options, ['name', 'priority', 'nonBlocking']);
    if (name !== undefined) checkString('name', name);
    const independent = checkFlag('nonBlocking', nonBlocking, true);
    const { least, greatest } = this.capabilities.priorityRange;
    const level =
      typeof priority === 'number'
        ? checkInteger('priority', priority, -(2 ** 31), 2 ** 31 - 1)
        : { high: greatest, normal: 0, low: least }[
            checkChoice('priority', priority, ['high', 'normal', 'low'])
          ];

    const lane = new Lane(context, {
      priority: Math.min(Math.max(level, greatest), least),
      nonBlocking: independent,
    });
    lane.track.tryOpen();
    return new Stream(lane, name);
  }

  /** A reusable event. Until it is recorded it counts as reached. */
  createEvent(options?: EventOptions): GpuEvent {
    this.#context.assertUsable('createEvent');
    return new GpuEvent(createMarker(this.#context, options));
  }

  /** A pool that schedules jobs over several streams. */
  createPool(options?: PoolOptions): StreamPool {
    this.#context.assertUsable('createPool');
    return new StreamPool(this, options);
  }

  /** Records launches, copies and fills, without running them, for `stream.launchGraph`. */
  capture(record: (recorder: GraphRecorder) => unknown): Promise<Graph> {
    return capture(this.#context, record);
  }

  /** Times, on the device, every command queued from now until the recording is stopped. */
  startTrace(): TraceRecording {
    return new TraceRecording(this.#context);
  }

  /** Adopts another library's `CUstream` or `cl_command_queue`, which must be in this device's context. */
  wrapStream(handle: bigint, options?: WrapOptions): Stream {
    return wrapStream(this.#context, handle, options);
  }

  /** Adopts another library's `CUevent` or `cl_event`. */
  wrapEvent(handle: bigint, options?: WrapOptions): GpuEvent {
    return wrapEvent(this.#context, handle, options);
  }

  /** Adopts another library's memory. Ordering is tracked for each wrapper, so wrap it once and take views. */
  wrapBuffer<D extends DType>(
    pointer: bigint,
    dtype: D,
    shape: Shape,
    options?: WrapBufferOptions,
  ): DeviceBuffer<D> {
    return wrapBuffer(this.#context, pointer, dtype, shape, options);
  }

  /** Opens an event that another process exported with `event.exportIpc`. */
  importEvent(bytes: Uint8Array): GpuEvent {
    return importEvent(this.#context, bytes);
  }

  /** Makes all later work, on every stream, wait for `event`. Throws the event's error if it has already failed. */
  waitFor(event: GpuEvent): void {
    const context = this.#context;
    context.assertUsable('waitFor');
    const barrier = checkEvent(context, 'event', event).bind('waitFor');
    if (!barrier) return;
    throwIfFailed(barrier);
    if (barrier.retired) return;
    context.barriers = [...context.barriers, barrier];
    barrier.listen(() => {
      context.barriers = context.barriers.filter((other) => other !== barrier);
    });
  }

  /** Waits for everything queued so far, on every stream. Reports an unseen failure of a stream that has closed. */
  async synchronize(options?: AbortOptions): Promise<void> {
    const context = this.#context;
    const signal = signalOf('synchronize', options);
    context.assertUsable('synchronize');
    await allEnded(context.tails(), signal);
    if (context.fault) throw context.fault;
    context.failures.report((failure) => failure.lane.closed);
  }

  stats(): DeviceStats {
    const { memory, staging, lanes, liveStreams, freed } = this.#context;
    let liveEvents = freed ? 0 : this.#context.liveEvents;
    let pendingCommands = 0;
    for (const { track, commands } of lanes) {
      liveEvents += track.inFlight;
      pendingCommands += commands.length;
    }
    const { liveBytes, cachedBytes } = memory;
    return { liveBytes, cachedBytes, stagingBytes: staging.bytes, liveStreams, liveEvents, pendingCommands };
  }

  /** Returns idle memory and closed programs to the driver. On CUDA, new commands wait in the backlog meanwhile. */
  async trim(): Promise<void> {
    this.#context.assertUsable('trim');
    await Promise.all([this.#context.memory.trim(), this.#context.staging.trim()]);
  }

  /**
   * Refuses new work, lets what is queued end, and frees everything. An abort rejects this call and every command
   * not yet submitted; the device is then freed once the rest have ended.
   */
  async close(options?: AbortOptions): Promise<void> {
    const context = this.#context;
    const signal = signalOf('close', options);
    for (const tail of context.tails()) checkDeadlock(tail);
    this.#closing ??= context.close();
    try {
      await abortable(this.#closing, signal);
    } catch (error) {
      for (const lane of context.lanes) lane.cancelBacklog(error);
      throw error;
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
