import {
  type AbortOptions,
  abortable,
  assertInternal,
  checkChoice,
  checkFlag,
  checkInteger,
  checkOptions,
  checkString,
  type DType,
  type GpuError,
  INTERNAL,
  type Internal,
  pace,
  printAs,
  rethrowWithAwaiters,
  signalOf,
  withCallerStack,
} from '#support';
import { DeviceBuffer, SharedBuffer } from '../api/buffer.js';
import { EVENT_OPTIONS, type EventOptions, GpuEvent } from '../api/event.js';
import { capture, type Graph, type GraphRecorder } from '../api/graph.js';
import {
  importEvent,
  type WrapBufferOptions,
  type WrapOptions,
  wrapBuffer,
  wrapEvent,
  wrapStream,
} from '../api/interop.js';
import { registerDevice } from '../api/owners.js';
import { Program } from '../api/program.js';
import { Stream } from '../api/stream.js';
import type { StreamOptions } from '../api/stream-options.js';
import { type CompileOptions, compile, type LoadedProgram, load } from '../compile/compile.js';
import type { Connection } from '../driver/connection.js';
import type { Capabilities, DeviceInfo, DeviceStats } from '../driver/device-info.js';
import { freeMemory } from '../driver/devices.js';
import { checkDeadlock, endOf, guarded } from '../engine/deadlock.js';
import type { Engine } from '../engine/engine.js';
import { allEnded, throwIfFailed } from '../engine/wait.js';
import { Contents } from '../memory/contents.js';
import type { Memory } from '../memory/memory.js';
import { formatOf, type Shape } from '../memory/shape.js';
import { View } from '../memory/view.js';
import type { PoolOptions } from '../pool/options.js';
import { StreamPool } from '../pool/pool.js';
import { TraceRecording } from '../trace/trace.js';

const STREAM_OPTIONS = ['name', 'priority', 'nonBlocking', 'batchLaunches'];

const ALLOC_OPTIONS = ['zero'];

/** The options of `device.alloc`, `allocAsync` and `allocShared`. */
export interface AllocOptions {
  /** False leaves the bytes as the memory's last owner left them, for a buffer that a kernel will write whole. */
  zero?: boolean | undefined;
}

function zeroOf(operation: string, options: AllocOptions | undefined): boolean {
  return checkFlag('zero', checkOptions(operation, options, ALLOC_OPTIONS).zero, true);
}

/**
 * An open GPU or CPU, from `openDevice`. It makes everything else, and closing it ends all of that. From then on its
 * methods throw `CLOSED`, and after a fault `DEVICE_FAULT`.
 */
export class Device implements AsyncDisposable {
  /** Its id, name, back end, kind and memory, as `listDevices` gives them. */
  readonly info: DeviceInfo;
  /** What the device and its driver can do, and their limits. */
  readonly capabilities: Capabilities;
  /** The option of `openDevice`, or `Number.MAX_SAFE_INTEGER`. */
  readonly memoryLimit: number;
  readonly #connection: Connection;
  readonly #engine: Engine;
  readonly #memory: Memory;
  #defaultStream: Stream | undefined;
  #closing: Promise<void> | undefined;
  #lost: Promise<GpuError> | undefined;

  /** @internal */
  constructor(key: Internal, memory: Memory) {
    assertInternal(key, 'Device', 'openDevice');
    const { connection } = memory.engine;
    this.info = connection.info;
    this.capabilities = connection.capabilities;
    this.memoryLimit = memory.limit;
    this.#connection = connection;
    this.#engine = memory.engine;
    this.#memory = memory;
    registerDevice(connection, this);
  }

  /**
   * Resolves with the error if the device faults. Everything pending has then been rejected, and later calls throw.
   * Once this has been asked for, `close` leaves reporting the fault to it.
   */
  get lost(): Promise<GpuError> {
    const connection = this.#connection;
    this.#lost ??= new Promise((resolve) => {
      const report = (fault: GpuError) => resolve(connection.unreported.report(fault));
      if (connection.fault) report(connection.fault);
      else connection.onFault(report);
    });
    return this.#lost;
  }

  /** The `CUcontext`, which is the device's primary one, or the `cl_context`. */
  get contextHandle(): bigint {
    this.#connection.assertUsable('contextHandle');
    return this.#connection.traits.context;
  }

  /** An ordinary stream, not CUDA's legacy one. If it is closed, another takes its place. */
  get defaultStream(): Stream {
    if (this.#defaultStream?.closed !== false) this.#defaultStream = this.createStream({ name: 'default' });
    return this.#defaultStream;
  }

  /** Whether `close` has been called. */
  get closed(): boolean {
    return this.#connection.closed;
  }

  /** @internal */
  get engine(): Engine {
    return this.#engine;
  }

  /**
   * A buffer that reads as zeros, from the pool. Only when nothing there fits does it wait for the driver.
   *
   * @param shape A length, or the size of each axis.
   * @throws A `TypeError` or `RangeError` for a bad dtype or shape, or `OUT_OF_MEMORY`, after which the device still
   * works.
   */
  alloc<D extends DType>(dtype: D, shape: Shape, options?: AllocOptions): DeviceBuffer<D> {
    const format = formatOf(dtype, shape);
    const zero = zeroOf('alloc', options);
    this.#connection.assertUsable('alloc');
    const allocation = this.#memory.allocate(format.byteLength);
    return new DeviceBuffer(
      INTERNAL,
      new View(format, allocation, false, new Contents(format.byteLength, zero)),
    );
  }

  /**
   * Like {@link alloc}, but it never blocks. Before it gives up, it waits for closed buffers that queued work still
   * uses, and has dropped ones collected.
   *
   * @throws Rejects with what {@link alloc} throws.
   */
  async allocAsync<D extends DType>(
    dtype: D,
    shape: Shape,
    options?: AllocOptions,
  ): Promise<DeviceBuffer<D>> {
    return new DeviceBuffer(
      INTERNAL,
      await this.#allocateAsync(dtype, shape, false, zeroOf('allocAsync', options)),
    );
  }

  /**
   * A buffer that the host can map: SVM on OpenCL, and page-locked host memory on CUDA.
   *
   * @throws Rejects as {@link allocAsync} does.
   */
  async allocShared<D extends DType>(
    dtype: D,
    shape: Shape,
    options?: AllocOptions,
  ): Promise<SharedBuffer<D>> {
    return new SharedBuffer(
      INTERNAL,
      await this.#allocateAsync(dtype, shape, true, zeroOf('allocShared', options)),
    );
  }

  /**
   * Compiles OpenCL C, on either back end, or CUDA C++, and loads its kernels.
   *
   * @param options The language, the compiler's options, headers to include, and templates to instantiate.
   * @throws Rejects with `COMPILE`, which has the compiler's `log`, or with `UNSUPPORTED` if there is no compiler.
   */
  compile(source: string, options?: CompileOptions): Promise<Program> {
    return this.#programOf(compile(this.#connection, source, options));
  }

  /**
   * Loads PTX or a cubin. This needs no NVRTC.
   *
   * @throws Rejects with `COMPILE` if the driver refuses the code, or with `UNSUPPORTED` on OpenCL.
   */
  load(code: Uint8Array | string): Promise<Program> {
    return this.#programOf(load(this.#connection, code));
  }

  /**
   * A new in-order queue of commands. Streams are cheap, since their native ones are used again.
   *
   * @throws A `TypeError` or `RangeError` for a bad option.
   */
  createStream(options?: StreamOptions): Stream {
    const given = checkOptions('createStream', options, STREAM_OPTIONS);
    const { name, priority = 'normal' } = given;
    if (name !== undefined) checkString('name', name);
    const nonBlocking = checkFlag('nonBlocking', given.nonBlocking, true);
    const batches = checkFlag('batchLaunches', given.batchLaunches, false) && this.capabilities.nativeGraphs;
    const { least, greatest } = this.capabilities.priorityRange;
    const level =
      typeof priority === 'number'
        ? checkInteger('priority', priority, -(2 ** 31), 2 ** 31 - 1)
        : { high: greatest, normal: 0, low: least }[
            checkChoice('priority', priority, ['high', 'normal', 'low'])
          ];
    this.#connection.assertUsable('createStream');
    const kind = { priority: Math.min(Math.max(level, greatest), least), nonBlocking };
    return new Stream(INTERNAL, this.#engine, { kind, batches }, name);
  }

  /**
   * A pool that schedules jobs over several streams.
   *
   * @throws A `TypeError` or `RangeError` for a bad option, or `CLOSED`.
   * @example
   * await using pool = device.createPool({ streams: 4 });
   */
  createPool(options?: PoolOptions): StreamPool {
    return new StreamPool(INTERNAL, this, options);
  }

  /**
   * Times, on the device, every command queued from now until the recording is stopped.
   *
   * @throws `UNSUPPORTED` while another trace of this device is running.
   */
  startTrace(): TraceRecording {
    return new TraceRecording(INTERNAL, this.#engine);
  }

  /**
   * A reusable event. Until it is recorded it counts as reached.
   *
   * @throws A `TypeError` for an event that is both timed and interprocess, or `UNSUPPORTED` for an interprocess one on
   * OpenCL.
   */
  createEvent(options?: EventOptions): GpuEvent {
    this.#connection.assertUsable('createEvent');
    return GpuEvent.create(this.#engine, checkOptions('createEvent', options, EVENT_OPTIONS));
  }

  /**
   * Records launches, copies and fills, without running them, for `stream.launchGraph`.
   *
   * @param record Gives the commands to the recorder. It may be async.
   * @throws Rejects with what `record` throws. The recorder checks arguments as a stream does.
   */
  capture(record: (recorder: GraphRecorder) => unknown): Promise<Graph> {
    return withCallerStack(capture(this.#engine, record));
  }

  /**
   * Adopts another library's `CUstream` or `cl_command_queue`.
   *
   * @throws `WRONG_DEVICE` if it is not in this device's context, or `UNSUPPORTED` for a queue that is out of order.
   */
  wrapStream(handle: bigint, options?: WrapOptions): Stream {
    return wrapStream(this.#engine, handle, options);
  }

  /**
   * Adopts another library's `CUevent` or `cl_event`.
   *
   * @throws `UNSUPPORTED` for `owning` an event that is already in use here.
   */
  wrapEvent(handle: bigint, options?: WrapOptions): GpuEvent {
    return wrapEvent(this.#engine, handle, options);
  }

  /**
   * Adopts another library's memory. Ordering is tracked for each wrapper, so wrap it once and take views.
   *
   * @throws A `RangeError` for a misaligned pointer, or `DRIVER` if CUDA knows no such memory.
   */
  wrapBuffer<D extends DType>(
    pointer: bigint,
    dtype: D,
    shape: Shape,
    options?: WrapBufferOptions,
  ): DeviceBuffer<D> {
    return wrapBuffer(this.#memory, pointer, dtype, shape, options);
  }

  /**
   * Opens an event that another process exported with `event.exportIpc`.
   *
   * @throws `UNSUPPORTED` on OpenCL, or `DRIVER` if the bytes name no event.
   */
  importEvent(bytes: Uint8Array): GpuEvent {
    return importEvent(this.#engine, bytes);
  }

  /**
   * Makes all later work, on every stream, wait for `event`.
   *
   * @throws The event's error, if it has already failed.
   */
  waitFor(event: GpuEvent): void {
    this.#connection.assertUsable('waitFor');
    const barrier = GpuEvent.check(this.#connection, 'event', event).bind('waitFor');
    if (!barrier) return;
    throwIfFailed(barrier);
    this.#engine.addBarrier(barrier);
  }

  /**
   * Waits for everything queued so far, on every stream.
   *
   * @throws Rejects with an unseen failure of a stream that has closed, the signal's reason, or `DEADLOCK`.
   */
  async synchronize(options?: AbortOptions): Promise<void> {
    const signal = signalOf('synchronize', options);
    this.#connection.assertUsable('synchronize');
    await allEnded(this.#engine.tails(), signal);
    this.#connection.throwIfLost();
    this.#engine.failures.report((failure) => failure.lane.closed);
  }

  /** What the device holds now. This works after it has closed too. */
  stats(): DeviceStats {
    const { liveBytes, cachedBytes, staging } = this.#memory;
    return { liveBytes, cachedBytes, stagingBytes: staging.bytes, ...this.#engine.counts() };
  }

  /**
   * The device's free and total memory, in bytes. CUDA's driver counts every process, and takes the pool's idle memory
   * for used. OpenCL cannot tell, so there `free` is `total` less what this `Device` holds.
   *
   * @throws Rejects with `CLOSED` or `DEVICE_FAULT`.
   */
  async memoryInfo(): Promise<{ free: number; total: number }> {
    this.#connection.assertUsable('memoryInfo');
    const free = await freeMemory(this.#connection);
    const total = this.info.memoryBytes;
    return { free: free ?? Math.max(total - this.#memory.liveBytes - this.#memory.cachedBytes, 0), total };
  }

  /** @internal */
  static memoryOf(device: Device): Memory {
    return device.#memory;
  }

  /**
   * Returns idle memory, that of models too, and closed programs to the driver. On CUDA, new commands are held back meanwhile.
   *
   * @throws Rejects with `CLOSED` or `DEVICE_FAULT`.
   */
  async trim(): Promise<void> {
    this.#connection.assertUsable('trim');
    await Promise.all([this.#memory.trim(), this.#memory.staging.trim(), pace()]);
  }

  /**
   * Refuses new work, lets what is queued end, and frees everything. An abort rejects this call and every command
   * not yet submitted; the device is then freed once the rest have ended.
   *
   * @throws Rejects, once all is freed, with the first failure that nobody has seen. Or with the signal's reason, or with
   * `DEADLOCK` inside one of the device's own callbacks.
   */
  async close(options?: AbortOptions): Promise<void> {
    const signal = signalOf('close', options);
    const tails = this.#engine.tails();
    checkDeadlock(endOf(tails));
    this.#closing ??= this.#close();
    try {
      await abortable(guarded(tails, this.#closing), signal);
    } catch (error) {
      if (signal?.aborted) this.#engine.cancelBacklogs(error);
      throw this.#connection.unreported.report(error);
    }
    await pace();
    this.#connection.unreported.throwFirst();
  }

  /** Calls {@link close}, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #allocateAsync(dtype: DType, shape: Shape, shared: boolean, zero: boolean): Promise<View> {
    const format = formatOf(dtype, shape);
    const allocation = await this.#memory.allocateAsync(format.byteLength, shared).catch(rethrowWithAwaiters);
    return new View(format, allocation, shared, new Contents(format.byteLength, zero));
  }

  #programOf(loading: Promise<LoadedProgram>): Promise<Program> {
    return withCallerStack(loading.then((loaded) => new Program(INTERNAL, this.#memory, loaded)));
  }

  async #close(): Promise<void> {
    this.#connection.beginClose();
    this.#memory.mappings.abandon();
    await this.#engine.drain();
    await this.#connection.free(() => this.#memory.forget());
  }
}

printAs(Device, ({ info, closed }) => `${info.id}, ${info.name}${closed ? ', closed' : ''}`);
