import { closedError, onAbort } from '#support';
import type { Stream } from '../api/stream.js';
import type { StreamOptions } from '../api/stream-options.js';
import type { Device } from '../device/device.js';
import { addWait } from '../engine/deadlock.js';
import { type Awaited, activeScopes, currentScope } from '../engine/scope.js';
import type { Job } from './job.js';
import { JobQueue } from './job-queue.js';

/** A place for one job at a time. Its stream is replaced if a job leaves it closed. */
class Seat {
  readonly #create: () => Stream;
  #stream: Stream;

  constructor(create: () => Stream) {
    this.#create = create;
    this.#stream = create();
  }

  readonly open = (): Stream => {
    if (this.#stream.closed) this.#stream = this.#create();
    return this.#stream;
  };

  close(): void {
    this.#stream.close();
  }
}

/** Gives each job a stream to itself, in order of priority. */
export class JobRunner {
  readonly #free: Seat[] = [];
  readonly #running = new Set<Job>();
  readonly #queue = new JobQueue();
  readonly #idleWaiters = new Set<() => void>();
  #closed = false;

  /** The end of every running job, and of any one of them. Those that wait for least are the quickest to search. */
  readonly #allJobs: Awaited = {
    blockers: () => [...this.#running].map((job) => job.scope).sort((a, b) => a.waits.size - b.waits.size),
  };
  readonly #anyJob: Awaited = { ...this.#allJobs, needsOnlyOne: true };

  constructor(device: Device, streams: readonly StreamOptions[]) {
    try {
      for (const options of streams) this.#free.push(new Seat(() => device.createStream(options)));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get queued(): number {
    return this.#queue.size;
  }

  get running(): number {
    return this.#running.size;
  }

  get idle(): boolean {
    return this.running === 0 && this.queued === 0;
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** Whether the current code was started by a job that is running here. */
  get isCalledByOwnJob(): boolean {
    const scopes = activeScopes();
    return scopes.length > 0 && [...this.#running].some((job) => scopes.includes(job.scope));
  }

  /** Starts the job, queues it, or cancels it with the reason why it can never run. */
  submit(job: Job): void {
    if (this.#closed) {
      job.cancel(closedError('pool', 'run'));
      return;
    }
    const caller = currentScope();
    if (caller) {
      const blockers = () => (this.#queue.has(job) ? [this.#anyJob] : [job.scope]);
      job.onSettled(addWait(caller, { blockers }, (error) => this.cancel(job, error)));
    }
    if (this.#free.length > 0 && this.queued === 0) void this.#run(job);
    else this.#queue.add(job);
    this.#startWaiting();
  }

  cancel(job: Job, reason: unknown): void {
    this.#queue.remove(job);
    job.cancel(reason);
  }

  cancelQueued(reason: unknown): void {
    for (const job of this.#queue.jobs) this.cancel(job, reason);
  }

  cancelRunning(reason: unknown): void {
    for (const job of this.#running) job.cancel(reason);
  }

  /** Rejects if the current code holds up a job, or does later. */
  whenIdle(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.idle) return resolve();
      const end = (settle: () => void) => {
        this.#idleWaiters.delete(onIdle);
        unlisten?.();
        unguard?.();
        settle();
      };
      const onIdle = () => end(resolve);
      const giveUp = (error: unknown) => end(() => reject(error));
      const caller = currentScope();
      const unguard = caller && addWait(caller, this.#allJobs, giveUp);
      const unlisten = signal && onAbort(signal, () => giveUp(signal.reason));
      this.#idleWaiters.add(onIdle);
    });
  }

  /** Refuses new jobs, and closes each stream once no job is left for it. */
  close(): void {
    this.#closed = true;
    this.#advance();
  }

  async #run(job: Job): Promise<void> {
    const seat = this.#free.shift() as Seat;
    this.#running.add(job);
    await job.run(seat.open);
    this.#running.delete(job);
    this.#free.push(seat);
    job.finish();
    this.#advance();
  }

  #startWaiting(): void {
    while (this.#free.length > 0 && this.queued > 0) void this.#run(this.#queue.take() as Job);
  }

  #advance(): void {
    this.#startWaiting();
    if (this.#closed) for (const seat of this.#free.splice(0)) seat.close();
    if (this.idle) for (const onIdle of this.#idleWaiters) onIdle();
  }
}
