import { closedError } from '#support';
import type { Connection } from '../driver/connection.js';
import { createStreamNow, createStreams, type StreamKind } from '../driver/streams.js';

export const ORDINARY: StreamKind = { priority: 0, nonBlocking: true };

const INITIAL_ORDINARY = 32;
const INITIAL_URGENT = 4;
const REFILL = 8;
const MAX_SPARE = 128;

/**
 * Spare native streams. Every so often CUDA takes as long to create one as the running kernels take to end,
 * so they are made ahead, off the JavaScript thread, and used again.
 */
export class StreamSupply {
  readonly #connection: Connection;
  readonly #spare = new Map<number, number[]>();
  readonly #refills = new Map<number, Promise<void>>();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async stock(): Promise<void> {
    await this.refill(ORDINARY, INITIAL_ORDINARY);
    const priority = this.#connection.traits.greatestPriority;
    if (priority !== 0) await this.refill({ priority, nonBlocking: true }, INITIAL_URGENT);
  }

  take(kind: StreamKind): number | undefined {
    return this.#spareOf(kind).pop();
  }

  async acquire(kind: StreamKind): Promise<number> {
    for (let id = this.take(kind); ; id = this.take(kind)) {
      if (id !== undefined) return id;
      await this.refill(kind);
    }
  }

  /** Gives `use` an ordinary stream, which it must leave idle. Waits for the driver if there is no spare one. */
  lend(use: (stream: number) => void): void {
    const stream = this.take(ORDINARY) ?? createStreamNow(this.#connection, ORDINARY);
    try {
      use(stream);
    } finally {
      this.giveBack(ORDINARY, stream);
    }
  }

  /** Takes back an idle stream whose handle nobody else has seen. */
  giveBack(kind: StreamKind, id: number): void {
    const spare = this.#spareOf(kind);
    if (spare.length < MAX_SPARE) spare.push(id);
    else this.#connection.release(id);
  }

  /** Makes more, unless that is already under way. */
  refill(kind: StreamKind, count = REFILL): Promise<void> {
    const key = keyOf(kind);
    const refill =
      this.#refills.get(key) ?? this.#create(kind, count).finally(() => this.#refills.delete(key));
    this.#refills.set(key, refill);
    return refill;
  }

  async #create(kind: StreamKind, count: number): Promise<void> {
    const connection = this.#connection;
    if (connection.freed) throw closedError('device');
    const ids = await createStreams(connection, kind, count);
    this.#spareOf(kind).push(...ids);
  }

  #spareOf(kind: StreamKind): number[] {
    const spare = this.#spare.get(keyOf(kind)) ?? [];
    this.#spare.set(keyOf(kind), spare);
    return spare;
  }
}

function keyOf({ priority, nonBlocking }: StreamKind): number {
  return priority * 2 + Number(nonBlocking);
}
