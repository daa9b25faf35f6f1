import { type EventFlags, NativeEvent } from '../driver/native-event.js';
import { settleRing } from '../driver/submission.js';
import type { Command } from './command.js';
import type { Engine } from './engine.js';

/**
 * The state of a reusable event. Each recording gets a native event of its own, so that recording again cannot
 * change what an earlier wait measures. Once another library or process has the handle, one native event is
 * kept for good, and since they can record it too, the driver is asked for its state.
 */
export class Marker {
  readonly engine: Engine;
  readonly flags: EventFlags;
  readonly owning: boolean;
  #recording: Command | undefined;
  #event: NativeEvent;
  #exposed: boolean;
  /** Whether it came from elsewhere, and so may have been recorded already. */
  readonly #adopted: boolean;

  constructor(engine: Engine, flags: EventFlags, adopted?: NativeEvent, owning = true) {
    this.engine = engine;
    this.flags = flags;
    this.owning = owning;
    this.#event = adopted ?? NativeEvent.withFlags(engine.connection, flags);
    this.#adopted = adopted !== undefined;
    this.#exposed = this.#adopted;
  }

  /** The latest recording made through this library. */
  get recording(): Command | undefined {
    return this.#recording;
  }

  get event(): NativeEvent {
    return this.#event;
  }

  get exposed(): boolean {
    return this.#exposed;
  }

  get neverRecorded(): boolean {
    return !this.#recording && !this.#adopted;
  }

  /** The native event, for someone outside the library. */
  expose(): NativeEvent {
    if (!this.#exposed) settleRing();
    this.#exposed = true;
    return this.#event;
  }

  /** Whether a recording made outside the library is pending. */
  pendingElsewhere(): boolean {
    return this.#exposed && !this.#event.done;
  }

  /** A command that ends when the current recording has been reached, or nothing if there is none to wait for. */
  bind(): Command | undefined {
    if (this.#recording?.retired === false || !this.pendingElsewhere()) return this.#recording;
    const event = this.#event;
    return this.engine.aside(
      {
        load: 1,
        direct: true,
        issue(encoder) {
          encoder.waitForEvent(event.id);
          return 'done';
        },
      },
      (command) => command.hold(event),
    );
  }

  /** Makes `command` the current recording, and returns the native event that it must record. */
  recordBy(command: Command): NativeEvent {
    if (this.#recording && !this.#exposed) {
      this.#event.close();
      this.#event = NativeEvent.withFlags(this.engine.connection, this.flags);
    }
    this.#recording = command;
    command.hold(this.#event);
    return this.#event;
  }

  close(): void {
    this.#event.close();
  }
}
