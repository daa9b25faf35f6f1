import { native } from '../driver.js';
import type { Context } from './context.js';
import { Resource } from './resource.js';

export interface EventFlags {
  timing: boolean;
  blockingSync: boolean;
  interprocess: boolean;
}

/** A driver's event outside the lanes' own pool. It is made on first use, which is normally inside the gate. */
export class NativeEvent extends Resource {
  readonly #create: () => number;
  readonly #context: Context;
  #id = 0;

  constructor(context: Context, create: () => number) {
    super(() => this.#destroy());
    this.#context = context;
    this.#create = create;
  }

  static withFlags(context: Context, { timing, blockingSync, interprocess }: EventFlags): NativeEvent {
    return new NativeEvent(context, () => native.createEvent(context.id, timing, blockingSync, interprocess));
  }

  /** Takes over an event that `create` makes at once. */
  static adopt(context: Context, create: () => number): NativeEvent {
    const event = new NativeEvent(context, create);
    context.call(() => event.id);
    return event;
  }

  get id(): number {
    if (this.#id === 0) {
      this.#id = this.#create();
      this.#context.liveEvents++;
    }
    return this.#id;
  }

  #destroy(): void {
    if (this.#id === 0) return;
    this.#context.liveEvents--;
    this.#context.release(this.#id);
  }
}
