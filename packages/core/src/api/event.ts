import {
  type AbortOptions,
  assertInternal,
  checkFlag,
  closedError,
  GpuError,
  INTERNAL,
  type Internal,
  printAs,
  signalOf,
  wrongType,
} from '#support';
import type { Device } from '../device/device.js';
import type { Connection } from '../driver/connection.js';
import { NativeEvent, UNTIMED } from '../driver/native-event.js';
import { collected } from '../driver/resource.js';
import { settleRing } from '../driver/submission.js';
import { Command } from '../engine/command.js';
import type { Engine } from '../engine/engine.js';
import { Marker } from '../engine/marker.js';
import { ended, throwIfFailed, waitFor } from '../engine/wait.js';
import { deviceOf } from './owners.js';
import type { Stream } from './stream.js';
import type { CommandOptions } from './stream-options.js';

/** The options of `device.createEvent` and `stream.record`. */
export interface EventOptions {
  /** Whether `elapsedTimeSince` works. True unless the event is interprocess. */
  timing?: boolean | undefined;
  /** Whether waits on this event always sleep, and never poll. False by default. */
  blockingSync?: boolean | undefined;
  /** Whether `exportIpc` works. Only CUDA has such events. False by default. */
  interprocess?: boolean | undefined;
}

/** @internal */
export const EVENT_OPTIONS = ['timing', 'blockingSync', 'interprocess'];

/**
 * A point in a stream. `await event` waits for that point, and for nothing queued after it. Every command returns
 * one; `device.createEvent` and `stream.record` make ones that can be timed and recorded again.
 *
 * The language awaits an event that is returned from an async function, so wrap it in an object to pass it on.
 */
export class GpuEvent implements PromiseLike<void>, Disposable {
  readonly #source: Command | Marker;
  /** For a command's event whose handle has been read. */
  #pinned: NativeEvent | undefined = undefined;
  #closed = false;

  /** @internal */
  constructor(key: Internal, source: Command | Marker) {
    assertInternal(key, 'GpuEvent', 'device.createEvent or stream.record');
    this.#source = source;
    if (source instanceof Marker) collected.register(this, source, this);
  }

  /** @internal */
  static of(source: Command | Marker): GpuEvent {
    return new GpuEvent(INTERNAL, source);
  }

  /** @internal A reusable event, from options whose keys have been checked. */
  static create(engine: Engine, options: EventOptions): GpuEvent {
    const interprocess = checkFlag('interprocess', options.interprocess, false);
    const timing = checkFlag('timing', options.timing, !interprocess);
    const blockingSync = checkFlag('blockingSync', options.blockingSync, false);
    if (interprocess && timing) throw new TypeError('An interprocess event cannot be timed');
    if (interprocess && !engine.connection.capabilities.interprocessEvents) {
      throw new GpuError('UNSUPPORTED', 'OpenCL has no interprocess events', { operation: 'createEvent' });
    }
    return GpuEvent.of(new Marker(engine, { timing, blockingSync, interprocess }));
  }

  /** @internal Checks that `value` is an event of this device. */
  static check(connection: Connection, name: string, value: unknown): GpuEvent {
    if (!(value instanceof GpuEvent)) throw wrongType(name, 'a GpuEvent', value);
    connection.assertOwns(value.#connection, name);
    return value;
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.#connection);
  }

  /** The `CUcontext` or `cl_context` of its device. */
  get contextHandle(): bigint {
    return this.device.contextHandle;
  }

  /**
   * The `CUevent` or `cl_event`. It is valid while this event is open and reachable.
   *
   * @throws `NOT_SUBMITTED` for a command that is still in the backlog, so await `stream.flush()` first, or `CLOSED`.
   */
  get handle(): bigint {
    const source = this.#open('handle');
    return (source instanceof Marker ? source.expose() : this.#pin(source)).handle;
  }

  /** Whether closing this event destroys the native one. */
  get owning(): boolean {
    return this.#source instanceof Command || this.#source.owning;
  }

  /** Whether this event keeps CUDA's primary context alive. An owning one does, until it or its device closes. */
  get holdsPrimaryContextReference(): boolean {
    return this.#connection.info.backend === 'cuda' && this.owning && !this.closed;
  }

  /** Whether {@link elapsedTimeSince} works. False for a command's event. */
  get timing(): boolean {
    return this.#flags.timing;
  }

  /** Whether waits on it always sleep, and never poll. */
  get blockingSync(): boolean {
    return this.#flags.blockingSync;
  }

  /** Whether it can be shared with another process. */
  get interprocess(): boolean {
    return this.#flags.interprocess;
  }

  /** Whether it has been closed, or its device freed. */
  get closed(): boolean {
    return this.#closed || this.#connection.freed;
  }

  /** Waits as {@link synchronize} does, so that the event can be awaited. */
  // biome-ignore lint/suspicious/noThenProperty: being awaitable is what an event is for.
  then<A = void, B = never>(
    onReached?: ((value: undefined) => A | PromiseLike<A>) | null,
    onFailed?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return (this.synchronize() as Promise<undefined>).then(onReached, onFailed);
  }

  /** Waits for the event, and handles its failure as a promise does. */
  catch<B = never>(onFailed?: ((error: unknown) => B | PromiseLike<B>) | null): Promise<undefined | B> {
    return this.then<undefined, B>(undefined, onFailed);
  }

  /** Waits for the event, and calls `onSettled` however that ends, as a promise does. */
  finally(onSettled?: (() => void) | null): Promise<void> {
    return this.synchronize().finally(onSettled);
  }

  /**
   * The same as awaiting the event, with an abort signal. It binds to the recording that is current now.
   *
   * @throws Rejects with the command's failure, the signal's reason, `CLOSED`, `DEADLOCK` or `DEVICE_FAULT`.
   */
  synchronize(options?: AbortOptions): Promise<void> {
    try {
      const signal = signalOf('synchronize', options);
      const command = this.bind('synchronize');
      return command ? waitFor(command, throwIfFailed, signal, this.blockingSync) : ended(undefined, signal);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /**
   * Whether the event has been reached, or was never recorded. This never waits.
   *
   * @throws The command's error if that failed, or `CLOSED`.
   */
  query(): boolean {
    const source = this.#open('query', false);
    const command = source instanceof Marker ? source.recording : source;
    if (command) {
      if (!command.retired) command.lane.refresh();
      if (!command.ended) return false;
      throwIfFailed(command);
    }
    return !(source instanceof Marker && source.pendingElsewhere());
  }

  /** Another name for {@link query}, with the same errors. */
  hasOccurred(): boolean {
    return this.query();
  }

  /**
   * Moves a reusable event to the end of `stream`. Waits that have already begun keep the earlier recording.
   *
   * @throws `UNSUPPORTED` for a command's event, `WRONG_DEVICE` or `CLOSED`.
   */
  record(stream: Stream = this.device.defaultStream, options?: CommandOptions): void {
    const marker = this.#open('record');
    if (marker instanceof Command) {
      throw new GpuError('UNSUPPORTED', "A command's event cannot be recorded again: use device.createEvent");
    }
    if (typeof stream?.recordMarker !== 'function') throw wrongType('stream', 'a Stream', stream);
    stream.recordMarker(marker, this, options);
  }

  /**
   * Records the event and waits for it.
   *
   * @throws Rejects as {@link record} throws and as {@link synchronize} rejects.
   */
  async fire(stream?: Stream, options?: AbortOptions): Promise<void> {
    const signal = signalOf('fire', options);
    this.record(stream);
    await this.synchronize({ signal });
  }

  /**
   * Waits for both events, and gives the milliseconds that passed on the device from `prior` to this one.
   *
   * @throws Rejects with `NOT_TIMED` or `NOT_RECORDED`, or as {@link synchronize} does.
   */
  async elapsedTimeSince(prior: GpuEvent, options?: AbortOptions): Promise<number> {
    const signal = signalOf('elapsedTimeSince', options);
    const pair = [GpuEvent.check(this.#connection, 'prior', prior), this];
    const [from, to] = pair.map((event) => event.#timedEvent()) as [NativeEvent, NativeEvent];
    from.retain();
    to.retain();
    try {
      await Promise.all(pair.map((event) => event.synchronize({ signal })));
      return await this.#connection.callWhenFree('elapsedTimeSince', () => to.millisecondsSince(from));
    } finally {
      from.release();
      to.release();
    }
  }

  /**
   * The bytes that another process passes to `device.importEvent`. Await `stream.flush()` before it waits.
   *
   * @throws `UNSUPPORTED` unless the event was made with `interprocess: true`.
   */
  exportIpc(): Uint8Array {
    const marker = this.#open('exportIpc');
    if (marker instanceof Command || !marker.flags.interprocess) {
      throw new GpuError('UNSUPPORTED', 'Only an event made with { interprocess: true } can be exported');
    }
    return marker.expose().export();
  }

  /** Frees the native event once queued work no longer needs it. A command's event needs no closing. */
  close(): void {
    this.#closed = true;
    collected.unregister(this);
    this.#pinned?.close();
    if (this.#source instanceof Marker) this.#source.close();
  }

  /** Calls {@link close}, for `using`. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal The command that a wait starting now is for, if there is one. */
  bind(operation: string): Command | undefined {
    const source = this.#open(operation, false);
    return source instanceof Marker ? source.bind() : source;
  }

  /** @internal The command of a command's event. */
  get command(): Command {
    return this.#source as Command;
  }

  /** @internal Never asks the driver. */
  get description(): string {
    const command = this.#source instanceof Marker ? this.#source.recording : this.#source;
    if (this.closed) return 'closed';
    if (!command) return 'not recorded here';
    return !command.ended ? 'pending' : command.failure ? 'failed' : 'reached';
  }

  get #connection(): Connection {
    const source = this.#source;
    return (source instanceof Command ? source.lane.services : source.engine).connection;
  }

  get #flags() {
    return this.#source instanceof Marker ? this.#source.flags : UNTIMED;
  }

  /** A command's outcome can be asked for even after its device has closed or faulted. */
  #open(operation: string, needsDevice = true): Command | Marker {
    const source = this.#source;
    if (this.#closed) throw closedError('event', operation);
    if (needsDevice || source instanceof Marker) this.#connection.assertUsable(operation);
    return source;
  }

  #timedEvent(): NativeEvent {
    const operation = 'elapsedTimeSince';
    const marker = this.#open(operation);
    if (marker instanceof Command || !marker.flags.timing) {
      throw new GpuError('NOT_TIMED', 'The event is not timed: make one with stream.record()', { operation });
    }
    if (marker.neverRecorded)
      throw new GpuError('NOT_RECORDED', 'The event was never recorded', { operation });
    return marker.event;
  }

  #pin({ submitted, ticket, lane: { track } }: Command): NativeEvent {
    if (this.#pinned) return this.#pinned;
    if (!submitted || (ticket > track.issued && !settleRing())) {
      throw new GpuError('NOT_SUBMITTED', 'The command is still in the backlog: await stream.flush() first');
    }
    // Once reached, its event has gone back to the pool; one never recorded reads as reached too.
    this.#pinned =
      ticket > track.reached
        ? NativeEvent.ofTicket(this.#connection, track.id, ticket)
        : NativeEvent.withFlags(this.#connection, UNTIMED);
    collected.register(this, this.#pinned, this);
    return this.#pinned;
  }
}

printAs(GpuEvent, (event) => `${event.description} on ${event.device.info.id}`);

/** An event as `for await` yields it. Its type hides `then`, or TypeScript would unwrap it as the language does not. */
export type ReachedEvent = GpuEvent & { readonly then: never };
