import PQueue, { type Queue, type QueueAddOptions } from 'p-queue';
import { Heap } from './heap.js';

type Run = () => Promise<unknown>;

/** The order of a p-queue's tasks. Its own is a sorted array, which takes quadratic time for mixed priorities. */
class HeapOrder implements Queue<Run, QueueAddOptions> {
  readonly #heap = new Heap<{ run: Run; priority: number; arrival: number }>(
    (a, b) => a.priority > b.priority || (a.priority === b.priority && a.arrival < b.arrival),
  );
  #arrivals = 0;

  get size(): number {
    return this.#heap.size;
  }

  enqueue(run: Run, options?: Partial<QueueAddOptions>): void {
    this.#heap.push({ run, priority: options?.priority ?? 0, arrival: this.#arrivals++ });
  }

  dequeue(): Run | undefined {
    return this.#heap.pop()?.run;
  }

  filter(): never {
    throw new Error('Tasks cannot be searched');
  }

  setPriority(): never {
    throw new Error('Priorities are fixed');
  }
}

/**
 * Starts tasks, highest priority first and otherwise in order, while there is room. The queue is paused when there
 * is none. Its `concurrency` would do that too, but it frees a place through `queueMicrotask`, which Jest fakes.
 */
export class Dispatcher {
  readonly #queue = new PQueue({ queueClass: HeapOrder, autoStart: false });
  readonly #hasRoom: () => boolean;

  constructor(hasRoom: () => boolean) {
    this.#hasRoom = hasRoom;
  }

  get size(): number {
    return this.#queue.size;
  }

  /** Queues `start`, which must not throw, and must take its room before it returns. */
  add(start: () => void, priority = 0): void {
    this.#queue.pause();
    const task = () => {
      start();
      if (!this.#hasRoom()) this.#queue.pause();
    };
    void this.#queue.add(task, { priority, id: '' });
  }

  /** Starts as many tasks as there is room for. */
  dispatch(): void {
    if (this.#queue.size === 0 || !this.#hasRoom()) return;
    this.#queue.pause(); // Only a paused queue can be started.
    this.#queue.start();
  }

  clear(): void {
    this.#queue.clear();
  }
}

/** Returns a function that runs tasks in order, at most `concurrency` at once. */
export function limitConcurrency(concurrency: number): <T>(task: () => Promise<T>) => Promise<T> {
  let running = 0;
  const dispatcher = new Dispatcher(() => running < concurrency);
  return async (task) => {
    await new Promise<void>((resolve) => {
      dispatcher.add(() => {
        running++;
        resolve();
      });
      dispatcher.dispatch();
    });
    try {
      return await task();
    } finally {
      running--;
      dispatcher.dispatch();
    }
  };
}
