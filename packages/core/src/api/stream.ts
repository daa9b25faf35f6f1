import {
  type AbortOptions,
  type ArrayOf,
  assertInternal,
  checkOptions,
  checkSignal,
  type DType,
  type Internal,
  printAs,
  type ScalarOf,
  signalOf,
  type TypedArray,
  wrongType,
} from '#support';
import { Callback } from '../commands/callback.js';
import { Copy } from '../commands/copy.js';
import { Copy2D, type Rectangle } from '../commands/copy-2d.js';
import { External } from '../commands/external.js';
import { Fill } from '../commands/fill.js';
import { Free, FreeWithCallback } from '../commands/free.js';
import type { LaunchConfig } from '../commands/geometry.js';
import { Launch } from '../commands/launch.js';
import { MapBuffer } from '../commands/map.js';
import type { StreamCommand } from '../commands/operation.js';
import { Place } from '../commands/place.js';
import { Read } from '../commands/read.js';
import { RecordEvent } from '../commands/record.js';
import { Replay } from '../commands/replay.js';
import { UnmapBuffer } from '../commands/unmap.js';
import { Write } from '../commands/write.js';
import type { Device } from '../device/device.js';
import type { Connection } from '../driver/connection.js';
import { collected } from '../driver/resource.js';
import type { Command } from '../engine/command.js';
import type { Engine } from '../engine/engine.js';
import type { Lane } from '../engine/lane.js';
import { drained, flushed, isIdle, reportFailures, whenReady } from '../engine/lane-waits.js';
import type { Marker } from '../engine/marker.js';
import type { TrackSource } from '../engine/track.js';
import type { DeviceBuffer, SharedBuffer } from './buffer.js';
import { type CommandResult, resultOf, type Valued } from './command-result.js';
import { EVENT_OPTIONS, type EventOptions, GpuEvent, type ReachedEvent } from './event.js';
import { Graph } from './graph.js';
import { type CheckedArguments, Kernel, type Signature } from './kernel.js';
import { deviceOf } from './owners.js';
import { StreamIterator } from './stream-iterator.js';
import type {
  CommandOptions,
  DTypeOf,
  ExternalAccess,
  FreeOptions,
  MapMode,
  ReadOptions,
  ResultOptions,
  UploadOptions,
  WriteOptions,
} from './stream-options.js';
import { Submitter } from './submitter.js';
import { upload } from './upload.js';

const RECORD_OPTIONS = [...EVENT_OPTIONS, 'waitFor'];

let streamsMade = 0;

/**
 * An in-order queue of commands on a device, from `device.createStream`. Every command returns at once with its own
 * event. Commands on different streams run side by side, unless they touch the same bytes and one writes: then the
 * later one waits.
 *
 * A command that is refused at the call queues nothing. Each throws a `TypeError` or `RangeError` for a bad argument,
 * `CLOSED` or `WRONG_DEVICE` for an object that it cannot use, `MAPPED` for bytes that the host has mapped, and
 * `DEVICE_FAULT` once the device is lost. A later failure rejects its event, skips the commands behind it, and spoils
 * the bytes that those should have written: a command that reads them fails too, until they are overwritten.
 */
export class Stream implements Disposable, AsyncIterable<ReachedEvent> {
  /** As traces show it. */
  readonly name: string;
  /** Whether closing this stream destroys the native one. */
  readonly owning: boolean;
  readonly #connection: Connection;
  readonly #lane: Lane;
  readonly #submitter: Submitter;

  /** @internal */
  constructor(key: Internal, engine: Engine, source: TrackSource, name: string | undefined, owning = true) {
    assertInternal(key, 'Stream', 'device.createStream');
    const streamId = ++streamsMade;
    this.name = name ?? `stream ${streamId}`;
    this.owning = owning;
    this.#connection = engine.connection;
    this.#lane = engine.openLane(source);
    this.#lane.track.tryOpen();
    this.#submitter = new Submitter(engine, this.#lane, { stream: this.name, streamId });
    collected.register(this, this.#lane, this);
  }

  /** @internal */
  static submitterOf(stream: unknown): Submitter {
    if (!(stream instanceof Stream)) throw wrongType('stream', 'a Stream', stream);
    return stream.#submitter;
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.#connection);
  }

  /** The priority that the driver gave it. A lower number runs sooner. */
  get priority(): number {
    return this.#info('priority').priority;
  }

  /** Whether it runs independently of CUDA's legacy stream. */
  get nonBlocking(): boolean {
    return this.#info('nonBlocking').nonBlocking;
  }

  /** The size of an OpenCL on-device queue, and otherwise undefined. */
  get queueSize(): number | undefined {
    return this.#info('queueSize').queueSize;
  }

  /** The `CUstream` or `cl_command_queue`. Await {@link flush} before using it, or use {@link external}. */
  get handle(): bigint {
    const { handle } = this.#info('handle');
    this.#lane.track.expose();
    return handle;
  }

  /** How many commands are not yet known to have ended. */
  get pending(): number {
    return this.#lane.pending;
  }

  /** For backpressure: resolves once fewer than 1,024 commands are pending. */
  get ready(): Promise<void> {
    this.#submitter.assertOpen('ready');
    return whenReady(this.#lane);
  }

  /** Whether it has been closed. */
  get closed(): boolean {
    return this.#lane.closed;
  }

  /**
   * Copies values to the device, as they are at this call unless they are borrowed.
   *
   * @param dst The buffer, or a view of the part to write.
   * @param values An array of `dst`'s dtype and length.
   * @returns An event that is reached when the values are on the device.
   * @throws A `TypeError` for an array of another dtype, a `RangeError` for another length, `CLOSED`, `WRONG_DEVICE` or
   * `MAPPED`.
   */
  write<D extends DType>(dst: DeviceBuffer<D>, values: ArrayOf<D>, options?: WriteOptions): GpuEvent {
    return this.#submit(new Write(this.#connection, dst, values, options?.borrow), options);
  }

  /**
   * Allocates a buffer, as `device.alloc` does, and queues a {@link write} to it.
   *
   * @returns The buffer, which the caller owns. Commands that use it are ordered after the write.
   * @throws A `TypeError` or `RangeError` if the array is not of the given dtype and shape, or `OUT_OF_MEMORY`.
   * @example
   * using matrix = stream.upload(Float32Array.of(1, 2, 3, 4), { shape: [2, 2] });
   */
  upload<A extends TypedArray>(values: A, options?: UploadOptions<never>): DeviceBuffer<DTypeOf<A>>;
  /**
   * Allocates a buffer of `options.dtype`, such as `f16` for a `Uint16Array`, and queues a {@link write} to it.
   *
   * @returns The buffer, which the caller owns. Commands that use it are ordered after the write.
   * @throws A `TypeError` or `RangeError` if the array is not of that dtype and shape, or `OUT_OF_MEMORY`.
   */
  upload<D extends DType>(values: ArrayOf<NoInfer<D>>, options: UploadOptions<D>): DeviceBuffer<D>;
  upload(values: TypedArray, options?: UploadOptions): DeviceBuffer {
    this.#submitter.assertOpen('upload');
    return upload(this.device, values, options, (buffer, rest) => this.write(buffer, values, rest));
  }

  /**
   * Gives a buffer's values at this point of the stream.
   *
   * @returns A promise of a new array, or of `options.into`, with the command's `event`.
   * @throws At the call, a `TypeError` or `RangeError` if `into` has another dtype or length, `CLOSED`, `WRONG_DEVICE`
   * or `MAPPED`. The promise rejects with the failure of a command before it, the signal's reason, or `DEVICE_FAULT`.
   * @example
   * const values = await stream.read(buffer.subarray(0, 10));
   */
  read<D extends DType>(src: DeviceBuffer<D>, options?: ReadOptions<D>): CommandResult<ArrayOf<D>> {
    return this.#request(new Read(this.#connection, src, options?.into), options) as CommandResult<
      ArrayOf<D>
    >;
  }

  /**
   * Copies from `src` to `dst`, which have one dtype and length.
   *
   * @throws A `TypeError` if their dtypes differ, or a `RangeError` if their lengths do, or if they overlap.
   */
  copy<D extends DType>(
    dst: DeviceBuffer<D>,
    src: DeviceBuffer<NoInfer<D>>,
    options?: CommandOptions,
  ): GpuEvent {
    return this.#submit(new Copy(this.#connection, dst, src), options);
  }

  /**
   * Copies `height` rows of `width` elements, from the start of `src` to the start of `dst`, which have one dtype.
   *
   * @throws A `RangeError` if the rows do not fit in a buffer, or if those of the two overlap.
   * @example
   * stream.copy2D(tile, image.subarray(y * 640 + x), { width: 32, height: 32, srcPitch: 640 });
   */
  copy2D<D extends DType>(
    dst: DeviceBuffer<D>,
    src: DeviceBuffer<NoInfer<D>>,
    rectangle: Rectangle,
    options?: CommandOptions,
  ): GpuEvent {
    return this.#submit(new Copy2D(this.#connection, dst, src, rectangle), options);
  }

  /**
   * Sets every element of `dst`.
   *
   * @param value One value, or a pattern of 1, 2, 4 ... 128 bytes that fits a whole number of times.
   * @throws A `RangeError` for an integer that the dtype cannot hold, or for a pattern that does not fit.
   */
  fill<D extends DType>(
    dst: DeviceBuffer<D>,
    value: ScalarOf<D> | ArrayOf<D> | Uint8Array,
    options?: CommandOptions,
  ): GpuEvent {
    return this.#submit(new Fill(this.#connection, dst, value), options);
  }

  /**
   * Runs a kernel, after the commands of any stream that conflict with its buffers.
   *
   * @param config `{ threads }` or `{ grid, block }`. OpenCL C runs exactly `threads`; CUDA C++ rounds up to whole blocks.
   * @param args One for each entry of the kernel's signature. Values are taken as they are at this call.
   * @returns An event that is reached when the kernel has ended.
   * @throws A `TypeError` for arguments that do not match the signature, or a `RangeError` for a size that the
   * device cannot run or a scalar that its type cannot hold.
   * @example
   * await stream.launch(scale, { threads: x.length }, [x, 2]);
   */
  launch<S extends Signature, const A extends readonly unknown[]>(
    kernel: Kernel<S>,
    config: LaunchConfig,
    args: A & CheckedArguments<S, A>,
    options?: CommandOptions,
  ): GpuEvent {
    return this.#submit(new Launch(this.#connection, Kernel.entryOf(kernel), config, args), options);
  }

  /**
   * Replays what `device.capture` recorded, as one command.
   *
   * @throws `CLOSED` or `WRONG_DEVICE` for the graph, or `MAPPED` if the host has mapped any bytes that it uses.
   */
  launchGraph(graph: Graph, options?: CommandOptions): GpuEvent {
    return this.#submit(new Replay(this.#connection, Graph.recordingOf(graph)), options);
  }

  /**
   * Makes later commands wait, on the device, for an event or for what another stream has queued so far. If that
   * fails, so does this command.
   *
   * @throws `CLOSED` or `WRONG_DEVICE`.
   */
  waitFor(other: GpuEvent | Stream, options?: CommandOptions): GpuEvent {
    const submitter = this.#submitter;
    const place = new Place();
    const after = submitter.waitListOf(place, options) ?? [];
    submitter.assertOpen('waitFor');
    if (other instanceof Stream) {
      this.#connection.assertOwns(other.#connection, 'the stream to wait for');
      other.#submitter.assertOpen('waitFor');
    }
    const target =
      other instanceof Stream
        ? other.#tail()
        : GpuEvent.check(this.#connection, 'what to wait for, if not a Stream,', other).bind('waitFor');
    return submitter.submit(place, target ? [...after, target] : after);
  }

  /**
   * Runs `fn` on this thread after the earlier commands. Later ones wait until it returns or its promise settles.
   *
   * @returns An event that rejects with what `fn` throws. A wait of `fn` for work behind it rejects with `DEADLOCK`.
   * @throws A `TypeError` unless `fn` is a function, or `CLOSED`.
   */
  addCallback(fn: () => unknown, options?: CommandOptions): GpuEvent {
    return this.#submit(new Callback(fn), options);
  }

  /**
   * Lets another library enqueue on the native stream, in order, with the context current.
   *
   * @param access The buffers that the work uses, which are held and ordered as a kernel's arguments are.
   * @param fn Gets the stream's handle, now or later, and must enqueue before it returns. What it throws fails the event.
   * @throws At the call, `CLOSED`, `WRONG_DEVICE` or `MAPPED` for one of the buffers.
   * @example
   * stream.external({ reads: [a, b], writes: [c] }, (handle) => gemm(handle, a.pointer, b.pointer, c.pointer));
   */
  external(access: ExternalAccess, fn: (handle: bigint) => unknown, options?: CommandOptions): GpuEvent {
    return this.#submit(new External(this.#connection, access, fn), options);
  }

  /**
   * Marks this point with a new reusable event, timed unless the options say otherwise.
   *
   * @throws What `device.createEvent` throws, or `CLOSED`.
   */
  record(options?: EventOptions & CommandOptions): GpuEvent {
    this.#submitter.assertOpen('record');
    const given = checkOptions('record', options, RECORD_OPTIONS);
    const event = GpuEvent.create(this.#submitter.engine, given);
    event.record(this, { waitFor: given.waitFor });
    return event;
  }

  /**
   * Gives an array over a shared buffer's own memory. Commands that touch those bytes throw `MAPPED` until it is
   * unmapped, which detaches the array. Closing the buffer instead leaves the array usable until it is collected.
   *
   * @returns A promise of the array, with the command's `event`. It rejects with `CLOSED` if the mapping ends first.
   * @throws At the call, a `TypeError` for a buffer that is not shared, or `MAPPED` if any of its bytes are mapped
   * already.
   */
  mapBuffer<D extends DType>(
    buffer: SharedBuffer<D>,
    mode: MapMode,
    options?: ResultOptions,
  ): CommandResult<ArrayOf<D>> {
    return this.#request(new MapBuffer(this.#connection, buffer, mode), options) as CommandResult<ArrayOf<D>>;
  }

  /**
   * Ends the mappings that lie within `buffer`. Their arrays are detached at this call, as by a transfer. While Node's
   * I/O may still be using one, close the buffer instead.
   *
   * @throws `NOT_MAPPED` if there is none.
   */
  unmapBuffer(buffer: SharedBuffer, options?: CommandOptions): GpuEvent {
    return this.#submit(new UnmapBuffer(this.#connection, buffer), options);
  }

  /**
   * Closes buffers at this call, and releases their memory in stream order.
   *
   * @throws A `TypeError` for a view or for a buffer that is given twice, or `MAPPED`.
   */
  free(buffers: DeviceBuffer | readonly DeviceBuffer[], options?: FreeOptions): GpuEvent {
    const callback = options?.callback;
    const connection = this.#connection;
    return this.#submit(
      callback === undefined
        ? new Free(connection, buffers)
        : new FreeWithCallback(connection, buffers, callback),
      options,
    );
  }

  /**
   * Waits for everything queued so far.
   *
   * @throws Rejects, once, with a failure among it that nobody has seen; or with the signal's reason, or `DEADLOCK`.
   */
  synchronize(options?: AbortOptions): Promise<void> {
    try {
      const signal = signalOf('synchronize', options);
      this.#submitter.assertOpen('synchronize');
      return drained(this.#lane, this.#tail(), signal);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /**
   * Whether the stream is idle. This never waits.
   *
   * @throws `CLOSED` or `DEVICE_FAULT`.
   */
  query(): boolean {
    this.#submitter.assertOpen('query');
    return isIdle(this.#lane);
  }

  /**
   * Resolves when the commands queued so far have reached the driver, as another library or process needs.
   *
   * @throws Rejects with the error that kept the last of them from it; or with the signal's reason, or `DEADLOCK`.
   */
  async flush(options?: AbortOptions): Promise<void> {
    const signal = signalOf('flush', options);
    this.#submitter.assertOpen('flush');
    await flushed(this.#lane, signal);
  }

  /** Returns at once. Queued work still runs, and its events still settle. */
  close(): void {
    collected.unregister(this);
    this.#lane.close();
  }

  /** Calls {@link close}, for `using`. */
  [Symbol.dispose](): void {
    this.close();
  }

  /**
   * The events of the commands queued from now on, in order, as each completes, until the stream is closed and drained.
   *
   * @throws The loop gets a command's failure, or `OVERFLOW` if it falls 65,536 finished events behind.
   */
  [Symbol.asyncIterator](): AsyncIterableIterator<ReachedEvent, undefined> {
    this.#submitter.assertOpen('iterate');
    return new StreamIterator(this, this.#submitter);
  }

  /** @internal `synchronize`, for a stream that may have been closed. With nothing to wait for, it reports at once. */
  drainUnlessIdle(): Promise<void> | undefined {
    const tail = this.#tail();
    if (tail) return drained(this.#lane, tail, undefined);
    reportFailures(this.#lane, Infinity);
    return undefined;
  }

  /** @internal */
  recordMarker(marker: Marker, event: GpuEvent, options: CommandOptions | undefined): void {
    const operation = new RecordEvent(this.#connection, marker);
    this.#submitter.submit(operation, this.#submitter.waitListOf(operation, options), event);
  }

  #submit(operation: StreamCommand, options: CommandOptions | undefined): GpuEvent {
    return this.#submitter.submit(operation, this.#submitter.waitListOf(operation, options));
  }

  #request<T>(operation: StreamCommand & Valued<T>, options: ResultOptions | undefined): CommandResult<T> {
    const signal = checkSignal(options?.signal);
    const event = this.#submit(operation, options);
    return resultOf(event.command, event, operation, signal);
  }

  /** A command whose end is the end of everything queued so far, by anyone. */
  #tail(): Command | undefined {
    const lane = this.#lane;
    if (lane.track.exposed && !lane.closed && !this.#connection.fault)
      this.#submitter.submitUnseen(new Place());
    return lane.last;
  }

  #info(property: string) {
    this.#submitter.assertOpen(property);
    return this.#connection.call(() => this.#lane.track.info);
  }
}

printAs(
  Stream,
  ({ name, device, pending, closed }) =>
    `${JSON.stringify(name)} on ${device.info.id}, ${pending} pending${closed ? ', closed' : ''}`,
);
