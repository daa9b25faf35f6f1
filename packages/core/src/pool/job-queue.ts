import { PriorityQueue } from 'p-queue';
import type { Job } from './job.js';

/** Removed jobs may outnumber waiting ones by this many before the queue is rebuilt without them. */
const REMOVED_SLACK = 64;

/** The jobs that wait for a stream, highest priority first, and the running jobs that wait for them in turn. */
export class JobQueue {
  readonly #start: (job: Job) => Promise<void>;
  /** Each waiting job, oldest first, with the running jobs that it was called from. */
  readonly #waiting = new Map<Job, readonly Job[]>();
  /** How many waiting jobs were called from each running one. */
  readonly #blocked = new Map<Job, number>();
  #order = new PriorityQueue();

  constructor(start: (job: Job) => Promise<void>) {
    this.#start = start;
  }

  get size(): number {
    return this.#waiting.size;
  }

  get jobs(): Job[] {
    return [...this.#waiting.keys()];
  }

  /** Whether a waiting job was called from `job`. */
  blocks(job: Job): boolean {
    return this.#blocked.has(job);
  }

  add(job: Job, callers: readonly Job[]): void {
    this.#waiting.set(job, callers);
    for (const caller of callers) this.#blocked.set(caller, (this.#blocked.get(caller) ?? 0) + 1);
    this.#enqueue(job);
  }

  /** Takes constant time on average: the job's entry stays behind, and does nothing when its turn comes. */
  remove(job: Job): void {
    if (!this.#forget(job) || this.#order.size <= 2 * this.size + REMOVED_SLACK) return;
    this.#order = new PriorityQueue();
    for (const waiting of this.#waiting.keys()) this.#enqueue(waiting);
  }

  /** Starts jobs, most urgent first, for as long as `hasRoom` says so. */
  startWhile(hasRoom: () => boolean): void {
    while (this.#order.size > 0 && hasRoom()) this.#order.dequeue()?.();
  }

  #enqueue(job: Job): void {
    const start = () => (this.#forget(job) ? this.#start(job) : Promise.resolve());
    this.#order.enqueue(start, { priority: job.priority });
  }

  #forget(job: Job): boolean {
    for (const caller of this.#waiting.get(job) ?? []) {
      const count = this.#blocked.get(caller) ?? 0;
      if (count > 1) this.#blocked.set(caller, count - 1);
      else this.#blocked.delete(caller);
    }
    return this.#waiting.delete(job);
  }
}
