import { Heap } from '#support';
import type { Job } from './job.js';

/** Removed jobs may outnumber waiting ones by this many before the heap is rebuilt without them. */
const REMOVED_SLACK = 64;

const createHeap = () =>
  new Heap<{ job: Job; arrival: number }>(
    (a, b) => a.job.priority > b.job.priority || (a.job.priority === b.job.priority && a.arrival < b.arrival),
  );

/** The jobs that wait for a stream: highest priority first, and otherwise in order. */
export class JobQueue {
  /** Oldest first. */
  readonly #waiting = new Set<Job>();
  #heap = createHeap();
  #arrivals = 0;

  get size(): number {
    return this.#waiting.size;
  }

  get jobs(): Job[] {
    return [...this.#waiting];
  }

  has(job: Job): boolean {
    return this.#waiting.has(job);
  }

  add(job: Job): void {
    this.#waiting.add(job);
    this.#heap.push({ job, arrival: this.#arrivals++ });
  }

  /** Takes constant time on average: the job's entry stays in the heap, and {@link take} passes over it. */
  remove(job: Job): void {
    if (!this.#waiting.delete(job) || this.#heap.size <= 2 * this.size + REMOVED_SLACK) return;
    this.#heap = createHeap();
    for (const waiting of this.#waiting) this.add(waiting);
  }

  /** Removes the most urgent job. */
  take(): Job | undefined {
    for (let entry = this.#heap.pop(); entry; entry = this.#heap.pop())
      if (this.#waiting.delete(entry.job)) return entry.job;
    return undefined;
  }
}
