import { Dispatcher } from '#support';
import type { Job } from './job.js';

/** Removed jobs may outnumber waiting ones by this many before the queue is rebuilt without them. */
const REMOVED_SLACK = 64;

/** The jobs that wait for a stream, highest priority first. */
export class JobQueue {
  readonly #start: (job: Job) => void;
  /** Oldest first. */
  readonly #waiting = new Set<Job>();
  readonly #dispatcher: Dispatcher;

  constructor(hasRoom: () => boolean, start: (job: Job) => void) {
    this.#dispatcher = new Dispatcher(hasRoom);
    this.#start = start;
  }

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
    this.#dispatcher.add(() => this.#waiting.delete(job) && this.#start(job), job.priority);
  }

  /** Takes constant time on average: the job's entry stays behind, and does nothing when its turn comes. */
  remove(job: Job): void {
    if (!this.#waiting.delete(job) || this.#dispatcher.size <= 2 * this.size + REMOVED_SLACK) return;
    this.#dispatcher.clear();
    for (const waiting of this.#waiting) this.add(waiting);
  }

  /** Starts jobs, most urgent first, for as long as there is room. */
  dispatch(): void {
    this.#dispatcher.dispatch();
  }
}
