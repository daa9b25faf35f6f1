/** A 32-bit float of this many milliseconds is still exact to a tenth of a microsecond. */
const MAX_OFFSET_MS = 1000;

/** An event, as the timebase needs it. */
export interface Instant<Self> {
  millisecondsSince(prior: Self): number;
  retain(): void;
  release(): void;
}

/**
 * Places events on one axis of time. CUDA gives the time between two events as a 32-bit float, which after an hour
 * has steps of a quarter of a millisecond, so each is measured from a recent one.
 */
export class Timebase<T extends Instant<T>> {
  #origin: T | undefined;
  #originTime = 0;

  /** Milliseconds since the first event that was given. */
  timeOf(event: T): number {
    const offset = this.#origin ? event.millisecondsSince(this.#origin) : 0;
    const time = this.#originTime + offset;
    if (!this.#origin || offset > MAX_OFFSET_MS) {
      event.retain();
      this.close();
      this.#origin = event;
      this.#originTime = time;
    }
    return time;
  }

  /** Whether later events will be measured from this one, which must then stay as it is. */
  holds(event: T): boolean {
    return event === this.#origin;
  }

  close(): void {
    this.#origin?.release();
    this.#origin = undefined;
  }
}
