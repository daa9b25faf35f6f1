import { native } from './addon.js';
import type { Connection } from './connection.js';
import { Resource } from './resource.js';

export interface EventFlags {
  timing: boolean;
  blockingSync: boolean;
  interprocess: boolean;
}

export const UNTIMED: EventFlags = { timing: false, blockingSync: false, interprocess: false };
export const TIMED: EventFlags = { ...UNTIMED, timing: true };

/** A driver's event outside the streams' own pool. */
export class NativeEvent extends Resource {
  readonly #connection: Connection;
  readonly #create: () => number;
  #id = 0;

  private constructor(connection: Connection, create: () => number) {
    super(() => this.#id !== 0 && connection.release(this.#id));
    this.#connection = connection;
    this.#create = create;
  }

  /** The driver makes it on first use, on whichever thread that is. */
  static withFlags(connection: Connection, { timing, blockingSync, interprocess }: EventFlags): NativeEvent {
    return new NativeEvent(connection, () =>
      native.createEvent(connection.id, timing, blockingSync, interprocess),
    );
  }

  static wrap(connection: Connection, handle: bigint, owning: boolean): NativeEvent {
    return NativeEvent.#adopt(connection, () => native.wrapEvent(connection.id, handle, owning));
  }

  static import(connection: Connection, bytes: Uint8Array): NativeEvent {
    return NativeEvent.#adopt(connection, () => native.importEvent(connection.id, bytes));
  }

  /** Takes the event of a ticket that has gone to the driver out of the pool. */
  static ofTicket(connection: Connection, stream: number, ticket: number): NativeEvent {
    return NativeEvent.#adopt(connection, () => native.eventOfTicket(stream, ticket));
  }

  static #adopt(connection: Connection, create: () => number): NativeEvent {
    const event = new NativeEvent(connection, create);
    connection.call(() => event.id);
    return event;
  }

  get id(): number {
    if (this.#id === 0) this.#id = this.#connection.addEvent(this.#create());
    return this.#id;
  }

  get handle(): bigint {
    return this.#connection.call(() => native.eventHandle(this.id));
  }

  get done(): boolean {
    return this.#connection.call(() => native.eventDone(this.id));
  }

  export(): Uint8Array {
    return this.#connection.call(() => native.exportEvent(this.id));
  }

  /** Inside the gate. CUDA gives this as a 32-bit float. */
  millisecondsSince(prior: NativeEvent): number {
    return native.elapsed(prior.id, this.id);
  }
}
