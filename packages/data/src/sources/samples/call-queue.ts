import { isThenable, now, pace, Queue } from '#support';
import type { SourceStats } from '../source.js';
import type { Draft } from './draft.js';

/** Reading the clock costs as much as a quick call, so it is read after a run of them that takes about this long. */
const RUN_MS = 0.02;
const MAX_RUN = 16;

/** The calls that fill one draft. */
interface Job {
  draft: Draft;
  call(row: number): unknown;
  resolve(): void;
  /** The rows that are to be called for, those that have been, and those whose promise is pending. */
  rows: number;
  started: number;
  running: number;
}

/**
 * Calls the user's code for the samples of an epoch, in order, with a bounded number of its promises pending. A
 * result that comes at once is copied at once, with no promise made, so a synchronous function may refill one array.
 */
export class CallQueue {
  readonly #concurrency: number;
  readonly #stopsAtFailure: boolean;
  readonly #signal: AbortSignal;
  readonly #stats: SourceStats;
  readonly #jobs = new Queue<Job>();
  #running = 0;
  #isPumping = false;
  #run = 1;

  constructor(concurrency: number, stopsAtFailure: boolean, signal: AbortSignal, stats: SourceStats) {
    this.#concurrency = concurrency;
    this.#stopsAtFailure = stopsAtFailure;
    this.#signal = signal;
    this.#stats = stats;
  }

  /** Resolves once each row of `draft` has what `call` gave or threw. After an abort it may never resolve. */
  fill(draft: Draft, call: (row: number) => unknown): Promise<void> {
    return new Promise((resolve) => {
      if (draft.indices.length === 0) return resolve();
      this.#jobs.push({ draft, call, resolve, rows: draft.indices.length, started: 0, running: 0 });
      this.#pump();
    });
  }

  #pump(): void {
    if (this.#isPumping) return;
    this.#isPumping = true;
    while (this.#jobs.length > 0 && this.#running < this.#concurrency && !this.#signal.aborted) {
      const turn = pace();
      if (turn) {
        void turn.then(() => {
          this.#isPumping = false;
          this.#pump();
        });
        return;
      }
      const start = now();
      this.#advance(this.#jobs.at(0));
      const elapsed = now() - start;
      this.#stats.sourceMilliseconds += elapsed;
      this.#run = elapsed < RUN_MS ? Math.min(2 * this.#run, MAX_RUN) : 1;
    }
    this.#isPumping = false;
  }

  /** Makes a run of calls for the oldest job. */
  #advance(job: Job): void {
    const { draft } = job;
    for (let calls = 0; calls < this.#run && this.#running < this.#concurrency; calls++) {
      if (this.#stopsAtFailure && draft.failures.length > 0) job.rows = job.started;
      if (job.started === job.rows) break;
      const row = job.started++;
      try {
        const result = job.call(row);
        if (isThenable(result)) void this.#follow(job, row, result);
        else draft.put(row, result);
      } catch (error) {
        draft.fail(row, error);
      }
    }
    if (job.started < job.rows) return;
    this.#jobs.shift();
    if (job.running === 0) job.resolve();
  }

  async #follow(job: Job, row: number, result: PromiseLike<unknown>): Promise<void> {
    this.#running++;
    job.running++;
    try {
      job.draft.put(row, await result);
    } catch (error) {
      job.draft.fail(row, error);
    }
    this.#running--;
    if (--job.running === 0 && job.started === job.rows) job.resolve();
    this.#pump();
  }
}
