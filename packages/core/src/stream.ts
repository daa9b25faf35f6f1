import {
  type AbortOptions,
  type ArrayOf,
  abortable,
  checkArray,
  checkFunction,
  checkOptions,
  type DType,
  type ScalarOf,
  signalOf,
} from '#support';
import { checkBuffer, type DeviceBuffer, type SharedBuffer } from './buffer.js';
import type { CommandResult } from './command-result.js';
import type { Device } from './device.js';
import { native, tryDriver } from './driver.js';
import type { Command } from './engine/command.js';
import { checkDeadlock } from './engine/deadlock.js';
import type { Lane } from './engine/lane.js';
import type { Marker } from './engine/marker.js';
import { NOTHING, type Operation } from './engine/operation.js';
import { collected } from './engine/resource.js';
import { ended, waitFor } from './engine/wait.js';
import { checkEvent, createMarker, type EventOptions, GpuEvent, type ReachedEvent } from './event.js';
import { type Graph, replayOf } from './graph.js';
import type { CheckedArguments, Kernel, Signature } from './kernel.js';
import { Copy } from './operations/copy.js';
import { Fill } from './operations/fill.js';
import type { LaunchConfig } from './operations/geometry.js';
import { Launch } from './operations/launch.js';
import type { Recordable } from './operations/recordable.js';
import { callbackOperation, externalOperation } from './operations/user-code.js';
import { free, mapBuffer, unmapBuffer } from './shared-memory.js';
import { StreamIterator } from './stream-iterator.js';
import type {
  CommandOptions,
  ExternalAccess,
  FreeOptions,
  MapMode,
  ReadOptions,
  ResultOptions,
  WriteOptions,
} from './stream-options.js';
import { Submitter } from './submitter.js';
import { read, write } from './transfers.js';

/** `ready` is resolved while fewer commands than this are pending. */
const HIGH_WATER_MARK = 1024;

let streamsMade = 0;

/**
 * An in-order queue of commands on a device. Every command returns at once with its own event. Commands on
 * different streams run side by side, unless they touch the same bytes and one writes: then the later one waits.
 */
export class Stream implements Disposable, AsyncIterable<ReachedEvent> {
  /** As traces show it. */
  readonly name: string;
  /** Whether closing this stream destroys the native one. */
  readonly owning: boolean;
  readonly #lane: Lane;
  readonly #submitter: Submitter;

  /** @internal */
  constructor(lane: Lane, name: string | undefined, owning = true) {
    const { context } = lane;
    this.name = name ?? `stream ${streamsMade + 1}`;
    this.owning = owning;
    this.#lane = lane;
    this.#submitter = new Submitter(lane, this.name, ++streamsMade);
    context.countStream(lane);
    collected.register(this, lane, this);
  }

  get device(): Device {
    return this.#lane.context.device;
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
    this.#lane.track.exposed = true;
    return this.#info('handle').handle;
  }

  /** How many commands are not yet known to have ended. */
  get pending(): number {
    return this.#lane.commands.length;
  }

  /** For backpressure: resolved while fewer than 1,024 commands are pending. */
  get ready(): Promise<void> {
    this.#submitter.assertOpen('ready');
    return this.#whenReady();
  }

  get closed(): boolean {
    return this.#lane.closed;
  }

  /** Copies values to the device, as they are at this call unless they are borrowed. */
  write<D extends DType>(dst: DeviceBuffer<D>, values: ArrayOf<D>, options?: WriteOptions): GpuEvent {
    return write(this.#submitter, dst, values, options);
  }

  /** Gives a buffer's values at this point of the stream. */
  read<D extends DType>(src: DeviceBuffer<D>, options?: ReadOptions<D>): CommandResult<ArrayOf<D>> {
    return read(this.#submitter, src, options);
  }

  /** Copies between buffers of one dtype and length that do not overlap. */
  copy<D extends DType>(
    dst: DeviceBuffer<D>,
    src: DeviceBuffer<NoInfer<D>>,
    options?: CommandOptions,
  ): GpuEvent {
    const after = this.#submitter.begin('copy', options);
    return this.#submit(new Copy(this.#lane.context, dst, src), after);
  }

  /** Sets every element to `value`, or repeats a pattern of 1, 2, 4 ... 128 bytes. */
  fill<D extends DType>(
    dst: DeviceBuffer<D>,
    value: ScalarOf<D> | ArrayOf<D> | Uint8Array,
    options?: CommandOptions,
  ): GpuEvent {
    const after = this.#submitter.begin('fill', options);
    return this.#submit(new Fill(this.#lane.context, dst, value), after);
  }

  /** Runs a kernel. */
  launch<S extends Signature, const A extends readonly unknown[]>(
    kernel: Kernel<S>,
    config: LaunchConfig,
    args: A & CheckedArguments<S, A>,
    options?: CommandOptions,
  ): GpuEvent {
    const after = this.#submitter.begin('launch', options);
    return this.#submit(new Launch(this.#lane.context, kernel, config, args), after);
  }

  /** Replays what `device.capture` recorded. */
  launchGraph(graph: Graph, options?: CommandOptions): GpuEvent {
    const after = this.#submitter.begin('launchGraph', options);
    return this.#submit(replayOf(this.#lane.context, graph), after);
  }

  /** Makes later commands wait, on the device, for an event or for what another stream has queued so far. */
  waitFor(other: GpuEvent | Stream, options?: CommandOptions): GpuEvent {
    const submitter = this.#submitter;
    const after = submitter.begin('waitFor', options) ?? [];
    if (other instanceof Stream) {
      submitter.context.assertOwns(other.#lane.context, 'the stream to wait for');
      other.#submitter.assertOpen('waitFor');
    }
    const target =
      other instanceof Stream
        ? other.#tail()
        : checkEvent(submitter.context, 'what to wait for, if not a Stream,', other).bind('waitFor');
    if (target) after.push(target);
    return submitter.finish(submitter.create(NOTHING), after);
  }

  /** Runs `fn` on this thread after the earlier commands. Later ones wait until it returns or its promise settles. */
  addCallback(fn: () => unknown, options?: CommandOptions): GpuEvent {
    const submitter = this.#submitter;
    const after = submitter.begin('addCallback', options);
    return submitter.finish(submitter.create(callbackOperation(checkFunction('fn', fn))), after);
  }

  /**
   * Lets another library enqueue on the native stream, in order, with the context current. `fn` must do so
   * before it returns. The buffers in `access` are held and ordered as a kernel's arguments are.
   */
  external(access: ExternalAccess, fn: (handle: bigint) => unknown, options?: CommandOptions): GpuEvent {
    const submitter = this.#submitter;
    const after = submitter.begin('external', options);
    const operation = externalOperation(checkFunction('fn', fn));
    const { reads = [], writes = [] } = checkOptions('external', access, ['reads', 'writes'], 'access');
    const check = (name: string, buffers: readonly unknown[]) =>
      [...checkArray(name, buffers)].map((buffer) =>
        checkBuffer(submitter.context, `each of ${name}`, buffer),
      );
    const inputs = check('reads', reads);
    const outputs = check('writes', writes);

    const command = submitter.create(operation);
    for (const buffer of inputs) command.touch(buffer, false);
    for (const buffer of outputs) command.touch(buffer, true);
    return submitter.finish(command, after);
  }

  /** Marks this point with a new reusable event, timed unless the options say otherwise. */
  record(options?: EventOptions & CommandOptions): GpuEvent {
    this.#submitter.assertOpen('record');
    const event = new GpuEvent(createMarker(this.#lane.context, options));
    event.record(this, options);
    return event;
  }

  /** Gives an array over a shared buffer's own memory. Commands that touch those bytes throw MAPPED until it is unmapped. */
  mapBuffer<D extends DType>(
    buffer: SharedBuffer<D>,
    mode: MapMode,
    options?: ResultOptions,
  ): CommandResult<ArrayOf<D>> {
    return mapBuffer(this.#submitter, buffer, mode, options);
  }

  /** Ends the mappings that lie within `buffer`. Their arrays are detached at this call. */
  unmapBuffer(buffer: SharedBuffer, options?: CommandOptions): GpuEvent {
    return unmapBuffer(this.#submitter, buffer, options);
  }

  /** Closes buffers at this call, and releases their memory in stream order. */
  free(buffers: DeviceBuffer | readonly DeviceBuffer[], options?: FreeOptions): GpuEvent {
    return free(this.#submitter, buffers, options);
  }

  /** Waits for everything queued so far. Rejects, once, with a failure among it that nobody has seen. */
  synchronize(options?: AbortOptions): Promise<void> {
    try {
      this.#submitter.assertOpen('synchronize');
      return this.drain(signalOf('synchronize', options));
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Whether the stream is idle. */
  query(): boolean {
    const { context, track, commands } = this.#lane;
    this.#submitter.assertOpen('query');
    this.#lane.refresh();
    context.assertUsable('query');
    if (commands.length > 0 || !track.exposed) return commands.length === 0;
    let idle = false;
    tryDriver(() => {
      idle = context.call(() => native.streamIdle(track.id));
    });
    return idle;
  }

  /** Resolves when the commands queued so far have reached the driver, as another library or process needs. */
  async flush(options?: AbortOptions): Promise<void> {
    const signal = signalOf('flush', options);
    const lane = this.#lane;
    this.#submitter.assertOpen('flush');
    const tail = lane.commands.last;
    if (tail && !tail.submitted) {
      checkDeadlock(tail);
      await abortable(lane.flushed(tail), signal);
    }
    signal?.throwIfAborted();
    if (lane.context.fault) throw lane.context.fault;
    while (!lane.closed && !lane.track.tryOpen()) await lane.track.restock();
  }

  /** Returns at once. Queued work still runs, and its events still settle. */
  close(): void {
    collected.unregister(this);
    this.#lane.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** The events of the commands queued from now on, in order, as each completes, until the stream is closed and drained. */
  [Symbol.asyncIterator](): AsyncIterableIterator<ReachedEvent, undefined> {
    this.#submitter.assertOpen('iterate');
    return new StreamIterator(this, this.#lane, this.#submitter.iterators);
  }

  /** @internal `synchronize`, for a stream that may have been closed. */
  drain(signal?: AbortSignal): Promise<void> {
    const lane = this.#lane;
    const tail = this.#tail();
    const { context, nextSequence } = lane;
    const report = () => {
      if (context.fault) throw context.fault;
      context.failures.report((failure) => failure.lane === lane && failure.sequence < nextSequence);
    };
    return tail ? waitFor(tail, report, signal) : ended(undefined, signal).then(report);
  }

  /** @internal */
  recordMarker(marker: Marker, event: GpuEvent, options: CommandOptions | undefined): void {
    const submitter = this.#submitter;
    submitter.context.assertOwns(marker.context, 'the event');
    const after = submitter.begin('record', options);
    const command = submitter.create(marker.recordOperation());
    command.hold(marker.event);
    marker.recording = command;
    submitter.finish(command, after, event);
  }

  #submit(operation: Operation & Pick<Recordable, 'declare'>, after: Command[] | undefined): GpuEvent {
    const command = this.#submitter.create(operation);
    operation.declare(command);
    return this.#submitter.finish(command, after);
  }

  /** A command whose end is the end of everything queued so far, by anyone. */
  #tail(): Command | undefined {
    const lane = this.#lane;
    if (lane.track.exposed && !lane.closed && !lane.context.fault)
      lane.enqueue(this.#submitter.create(NOTHING));
    return lane.commands.last;
  }

  #info(property: string) {
    this.#submitter.assertOpen(property);
    return this.#lane.context.call(() => this.#lane.track.info);
  }

  async #whenReady(): Promise<void> {
    const { commands } = this.#lane;
    while (commands.length >= HIGH_WATER_MARK && !this.closed)
      await ended(commands.at(commands.length - HIGH_WATER_MARK));
  }
}
