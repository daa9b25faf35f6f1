import {
  type AbortOptions,
  checkFlag,
  checkOptions,
  closedError,
  expectation,
  GpuError,
  signalOf,
} from '#support';
import type { Device } from './device.js';
import { native } from './driver.js';
import { Command } from './engine/command.js';
import type { Context } from './engine/context.js';
import { Marker } from './engine/marker.js';
import { NativeEvent } from './engine/native-event.js';
import { collected } from './engine/resource.js';
import { ended, hasEnded, throwIfFailed, waitFor } from './engine/wait.js';
import type { Stream } from './stream.js';
import type { CommandOptions } from './stream-options.js';

/** The options of `device.createEvent` and `stream.record`. */
export interface EventOptions {
  /** Whether `elapsedTimeSince` works. True unless the event is interprocess. */
  timing?: boolean | undefined;
  /** Waits on this event sleep and never poll. */
  blockingSync?: boolean | undefined;
  /** Whether `exportIpc` works. CUDA only. */
  interprocess?: boolean | undefined;
}

const UNTIMED = { timing: false, blockingSync: false, interprocess: false };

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
  constructor(source: Command | Marker) {
    this.#source = source;
    if (source instanceof Marker) collected.register(this, source, this);
  }

  get device(): Device {
    return this.context.device;
  }

  get contextHandle(): bigint {
    return this.device.contextHandle;
  }

  /** The `CUevent` or `cl_event`. For a command in the backlog it throws NOT_SUBMITTED: await `stream.flush()`. */
  get handle(): bigint {
    const source = this.#open('handle');
    return this.context.call(() =>
      native.eventHandle(source instanceof Marker ? source.expose() : this.#pin(source)),
    );
  }

  /** Whether closing this event destroys the native one. */
  get owning(): boolean {
    return this.#source instanceof Command || this.#source.owning;
  }

  /** Whether this event keeps CUDA's primary context alive. An owning one does, until it or its device closes. */
  get holdsPrimaryContextReference(): boolean {
    return this.context.info.backend === 'cuda' && this.owning && !this.closed;
  }

  get timing(): boolean {
    return this.#flags.timing;
  }

  get blockingSync(): boolean {
    return this.#flags.blockingSync;
  }

  get interprocess(): boolean {
    return this.#flags.interprocess;
  }

  get closed(): boolean {
    return this.#closed || this.context.freed;
  }

  /** @internal */
  get context(): Context {
    return this.#source instanceof Command ? this.#source.lane.context : this.#source.context;
  }

  // biome-ignore lint/suspicious/noThenProperty: being awaitable is what an event is for.
  then<A = void, B = never>(
    onReached?: ((value: undefined) => A | PromiseLike<A>) | null,
    onFailed?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return (this.synchronize() as Promise<undefined>).then(onReached, onFailed);
  }

  catch<B = never>(onFailed?: ((error: unknown) => B | PromiseLike<B>) | null): Promise<undefined | B> {
    return this.then<undefined, B>(undefined, onFailed);
  }

  finally(onSettled?: (() => void) | null): Promise<void> {
    return this.synchronize().finally(onSettled);
  }

  /** The same as awaiting the event, with an abort signal. It binds to the recording that is current now. */
  synchronize(options?: AbortOptions): Promise<void> {
    try {
      const signal = signalOf('synchronize', options);
      const command = this.bind('synchronize');
      return command ? waitFor(command, throwIfFailed, signal, this.blockingSync) : ended(undefined, signal);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Whether the event has been reached, or was never recorded. Throws the command's error if that failed. */
  query(): boolean {
    const source = this.#open('query', false);
    const command = source instanceof Marker ? source.recording : source;
    if (command) {
      if (!command.retired) command.lane.refresh();
      if (!hasEnded(command)) return false;
      throwIfFailed(command);
    }
    return !(source instanceof Marker && source.pendingElsewhere());
  }

  /** Another name for {@link query}. */
  hasOccurred(): boolean {
    return this.query();
  }

  /** Moves a reusable event to the end of `stream`. Waits that have already begun keep the earlier recording. */
  record(stream: Stream = this.device.defaultStream, options?: CommandOptions): void {
    const marker = this.#open('record');
    if (marker instanceof Command) {
      throw new GpuError('UNSUPPORTED', "A command's event cannot be recorded again: use device.createEvent");
    }
    if (typeof stream?.recordMarker !== 'function')
      throw new TypeError(expectation('stream', 'a Stream', stream));
    stream.recordMarker(marker, this, options);
  }

  /** Records the event and waits for it. */
  async fire(stream?: Stream, options?: AbortOptions): Promise<void> {
    signalOf('fire', options);
    this.record(stream);
    await this.synchronize(options);
  }

  /** Waits for both events, and gives the milliseconds that passed on the device from `prior` to this one. */
  async elapsedTimeSince(prior: GpuEvent, options?: AbortOptions): Promise<number> {
    const { context } = this;
    const pair = [checkEvent(context, 'prior', prior), this];
    const [from, to] = pair.map((event) => event.#timedEvent()) as [NativeEvent, NativeEvent];
    from.retain();
    to.retain();
    try {
      await Promise.all(pair.map((event) => event.synchronize(options)));
      return await context.callWhenFree('elapsedTimeSince', () => native.elapsed(from.id, to.id));
    } finally {
      from.release();
      to.release();
    }
  }

  /** The bytes that another process passes to `device.importEvent`. Await `stream.flush()` before it waits. */
  exportIpc(): Uint8Array {
    const marker = this.#open('exportIpc');
    if (marker instanceof Command || !marker.flags.interprocess) {
      throw new GpuError('UNSUPPORTED', 'Only an event made with { interprocess: true } can be exported');
    }
    return this.context.call(() => native.exportEvent(marker.expose()));
  }

  /** Frees the native event once queued work no longer needs it. A command's event needs no closing. */
  close(): void {
    this.#closed = true;
    collected.unregister(this);
    this.#pinned?.close();
    if (this.#source instanceof Marker) this.#source.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal The command that a wait starting now is for, if there is one. */
  bind(operation: string): Command | undefined {
    const source = this.#open(operation, false);
    return source instanceof Marker ? source.bind() : source;
  }

  get #flags() {
    return this.#source instanceof Marker ? this.#source.flags : UNTIMED;
  }

  /** A command's outcome can be asked for even after its device has closed or faulted. */
  #open(operation: string, needsDevice = true): Command | Marker {
    const source = this.#source;
    if (this.#closed) throw closedError('event', operation);
    if (needsDevice || source instanceof Marker) this.context.assertUsable(operation);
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

  #pin({ submitted, ticket, lane: { track, context } }: Command): number {
    if (!submitted) {
      throw new GpuError('NOT_SUBMITTED', 'The command is still in the backlog: await stream.flush() first');
    }
    if (!this.#pinned) {
      // Once reached, its event has gone back to the pool; one never recorded reads as reached too.
      this.#pinned =
        ticket > track.reached
          ? NativeEvent.adopt(context, () => native.eventOfTicket(track.id, ticket))
          : NativeEvent.withFlags(context, UNTIMED);
      collected.register(this, this.#pinned, this);
    }
    return this.#pinned.id;
  }
}

/** An event as `for await` yields it. Its type hides `then`, or TypeScript would unwrap it as the language does not. */
export type ReachedEvent = GpuEvent & { readonly then: never };

/** @internal */
export function checkEvent(context: Context, name: string, value: unknown): GpuEvent {
  if (!(value instanceof GpuEvent)) throw new TypeError(expectation(name, 'a GpuEvent', value));
  context.assertOwns(value.context, name);
  return value;
}

/** @internal */
export function createMarker(context: Context, options: EventOptions | undefined): Marker {
  const given = checkOptions('createEvent', options, ['timing', 'blockingSync', 'interprocess', 'waitFor']);
  const interprocess = checkFlag('interprocess', given.interprocess, false);
  const timing = checkFlag('timing', given.timing, !interprocess);
  const blockingSync = checkFlag('blockingSync', given.blockingSync, false);
  if (interprocess && timing) throw new TypeError('An interprocess event cannot be timed');
  if (interprocess && !context.capabilities.interprocessEvents) {
    throw new GpuError('UNSUPPORTED', 'OpenCL has no interprocess events', { operation: 'createEvent' });
  }
  return new Marker(context, { timing, blockingSync, interprocess });
}
