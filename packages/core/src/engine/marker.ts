import { native } from '../driver.js';
import type { Command } from './command.js';
import type { Context } from './context.js';
import { type EventFlags, NativeEvent } from './native-event.js';
import type { DeviceOperation } from './operation.js';

/**
 * The state of a reusable event. Each recording gets a native event of its own, so that recording again cannot
 * change what an earlier wait measures. Once another library or process has the handle, one native event is
 * kept for good, and since they can record it too, the driver is asked for its state.
 */
export class Marker {
  readonly context: Context;
  readonly flags: EventFlags;
  readonly owning: boolean;
  /** The latest recording made through this library. */
  recording: Command | undefined;
  event: NativeEvent;
  #exposed: boolean;
  /** Whether it came from elsewhere, and so may have been recorded already. */
  readonly #adopted: boolean;

  constructor(context: Context, flags: EventFlags, adopted?: NativeEvent, owning = true) {
    this.context = context;
    this.flags = flags;
    this.owning = owning;
    this.event = adopted ?? NativeEvent.withFlags(context, flags);
    this.#adopted = adopted !== undefined;
    this.#exposed = this.#adopted;
  }

  get neverRecorded(): boolean {
    return !this.recording && !this.#adopted;
  }

  /** The native event's id, for someone outside the library. */
  expose(): number {
    this.#exposed = true;
    return this.event.id;
  }

  /** Whether a recording made outside the library is pending. */
  pendingElsewhere(): boolean {
    return this.#exposed && !this.context.call(() => native.eventDone(this.event.id));
  }

  /** A command that ends when the current recording has been reached, or nothing if there is none to wait for. */
  bind(): Command | undefined {
    if (this.recording?.retired === false || !this.pendingElsewhere()) return this.recording;
    const { event } = this;
    return this.context.aside(
      eventOperation((stream) => native.waitForEvent(stream, event.id)),
      (command) => command.hold(event),
    );
  }

  /** Starts a new recording. Its command must hold `this.event`. */
  recordOperation(): DeviceOperation {
    if (this.recording && !this.#exposed) {
      this.event.close();
      this.event = NativeEvent.withFlags(this.context, this.flags);
    }
    const { event } = this;
    return eventOperation((stream) => native.recordEvent(stream, event.id));
  }

  close(): void {
    this.event.close();
  }
}

function eventOperation(call: (stream: number) => void): DeviceOperation {
  return {
    load: 1,
    issue(stream) {
      call(stream);
      return 'done';
    },
  };
}
