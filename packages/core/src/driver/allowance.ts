import { native } from './addon.js';
import type { Connection } from './connection.js';
import { isOverloaded } from './gate.js';

// CUDA blocks the caller once 1,021 launches, copies or timed events are pending in one hardware channel, and it
// spreads the streams of a process over a few channels as it pleases. So all the threads of a process share one
// count for each device. Busy streams stop well short of the limit, which leaves room for those that are nearly idle.
const BUSY_CEILING = 640;
const SAFE_CEILING = 1000;
/** Claiming takes a call of the addon, so a busy stream claims for several steps at once. */
const CHUNK = 32;

/** One opening's share of the room in the driver's queues, counted in entries. */
export class Allowance {
  readonly #connection: Connection;
  #claimed = 0;
  #used = 0;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Whether so many more entries cannot make the driver block. If so, {@link use} or {@link trim} must follow. */
  reserve(entries: number, nearlyIdle: boolean): boolean {
    if (isOverloaded()) return false;
    const missing = this.#used + entries - this.#claimed;
    if (missing <= 0) return true;
    return nearlyIdle ? this.#claim(missing, SAFE_CEILING) : this.#claim(missing + CHUNK, BUSY_CEILING);
  }

  /** Counts entries that are on their way to the driver. Without a reservation they may overload the device. */
  use(entries: number): void {
    this.#used += entries;
    if (this.#used > this.#claimed) this.#claim(this.#used - this.#claimed, Infinity);
  }

  /** The device has finished so many entries. */
  release(entries: number): void {
    this.#used -= entries;
    this.trim();
  }

  /** Gives other threads what is claimed here and not needed. */
  trim(): void {
    const spare = this.#claimed - this.#used;
    if (spare > 2 * CHUNK || (spare > 0 && (this.#used === 0 || isOverloaded())))
      this.#claim(-spare, Infinity);
  }

  #claim(entries: number, ceiling: number): boolean {
    const { id, freed } = this.#connection;
    if (!freed && !native.claimEntries(id, entries, ceiling, SAFE_CEILING)) return false;
    this.#claimed += entries;
    return true;
  }
}
