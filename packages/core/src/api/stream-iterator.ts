import { GpuError, Queue } from '#support';
import type { Command } from '../engine/command.js';
import type { Lane } from '../engine/lane.js';
import { throwIfFailed, waitFor } from '../engine/wait.js';
import type { GpuEvent, ReachedEvent } from './event.js';
import type { Submitter } from './submitter.js';

/** How many finished events may wait for a consumer that has fallen behind. */
const MAX_UNCONSUMED = 65_536;

type Result = IteratorResult<ReachedEvent, undefined>;
const DONE: Result = Object.freeze({ done: true, value: undefined });

/** @internal Yields a stream's events as they complete. An async generator cannot: it would await them and yield nothing. */
export class StreamIterator implements AsyncIterableIterator<ReachedEvent, undefined> {
  /** Kept so that the stream is not collected, and so closed, under its loop. */
  readonly stream: object;
  readonly #lane: Lane;
  readonly #unsubscribe: (() => unknown)[];
  readonly #stopped = new AbortController();
  #entries = new Queue<{ command: Command; event: GpuEvent }>();
  #overflow: GpuError | undefined;
  #previous: Promise<unknown> = Promise.resolve();
  #resume: (() => void) | undefined;

  constructor(stream: object, { lane, followers, engine }: Submitter) {
    this.stream = stream;
    this.#lane = lane;
    followers.add(this);
    this.#unsubscribe = [
      () => followers.delete(this),
      lane.onDrained(this.#wake),
      engine.connection.onFault(this.#wake),
    ];
  }

  push(command: Command, event: GpuEvent): void {
    const finished = this.#entries.length - this.#lane.pending;
    this.#entries.push({ command, event });
    if (finished > MAX_UNCONSUMED) {
      const message = `The stream's iterator fell more than ${MAX_UNCONSUMED} finished events behind`;
      this.#overflow = new GpuError('OVERFLOW', message);
      this.#stop();
    }
    this.#wake();
  }

  next(): Promise<Result> {
    const result = this.#previous.then(() => this.#take());
    this.#previous = result.catch(() => this.#stop());
    return result;
  }

  async return(): Promise<Result> {
    this.#overflow = undefined;
    this.#stop();
    return DONE;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async #take(): Promise<Result> {
    const { signal } = this.#stopped;
    const lane = this.#lane;
    while (!signal.aborted) {
      const entry = this.#entries.shift();
      if (entry) {
        try {
          await waitFor(entry.command, throwIfFailed, signal);
          return { done: false, value: entry.event as ReachedEvent };
        } catch (error) {
          if (!signal.aborted) throw error;
        }
      } else if (lane.services.connection.fault) lane.services.connection.throwIfLost();
      else if (lane.closed && lane.pending === 0) this.#stop();
      else {
        await new Promise<void>((resolve) => {
          this.#resume = resolve;
        });
      }
    }
    const overflow = this.#overflow;
    this.#overflow = undefined;
    if (overflow) throw overflow;
    return DONE;
  }

  readonly #wake = (): void => {
    this.#resume?.();
    this.#resume = undefined;
  };

  #stop(): void {
    for (const unsubscribe of this.#unsubscribe) unsubscribe();
    this.#entries = new Queue();
    this.#stopped.abort();
    this.#wake();
  }
}
