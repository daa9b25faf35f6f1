import { closedError, GpuError } from '#support';
import type { Device } from '../device.js';
import { activeScopes } from '../scope.js';
import type { Stream } from '../stream.js';
import type { StreamOptions } from '../stream-options.js';
import type { Job } from './job.js';
import { JobQueue } from './job-queue.js';

/** A place for one job at a time. Its stream is replaced if a job leaves it closed. */
class Slot {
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
export class Scheduler {
  readonly #free: Slot[] = [];
  readonly #running = new Set<Job>();
  readonly #queue = new JobQueue((job) => this.#run(job));
  readonly #hasRoom = () => this.#free.length > 0;
  #idleWaiters: (() => void)[] = [];
  #closed = false;

  constructor(device: Device, streams: readonly StreamOptions[]) {
    try {
      for (const options of streams) this.#free.push(new Slot(() => device.createStream(options)));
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

  /** The running jobs that the current code was started by. */
  callers(): Job[] {
    const scopes = activeScopes();
    return scopes.length === 0 ? [] : [...this.#running].filter((job) => scopes.includes(job));
  }

  /** Starts the job, queues it, or cancels it with the reason why it can never run. */
  submit(job: Job): void {
    if (this.#closed) {
      job.cancel(closedError('pool', 'run'));
    } else if (this.#hasRoom() && this.queued === 0) {
      this.#run(job);
    } else {
      this.#enqueue(job);
    }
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

  whenIdle(): Promise<void> {
    return this.idle ? Promise.resolve() : new Promise((resolve) => this.#idleWaiters.push(resolve));
  }

  /** Refuses new jobs, and closes each stream once no job is left for it. */
  close(): void {
    this.#closed = true;
    this.#advance();
  }

  #enqueue(job: Job): void {
    const callers = this.callers();
    const isStuck = (holder: Job) => callers.includes(holder) || this.#queue.blocks(holder);
    if (callers.length > 0 && !this.#hasRoom() && [...this.#running].every(isStuck)) {
      const message =
        'A job called its own pool while every stream is held by a job that does the same. ' +
        "Use the job's own stream, or a second pool";
      job.cancel(new GpuError('DEADLOCK', message, { operation: 'run' }));
    } else {
      this.#queue.add(job, callers);
    }
  }

  async #run(job: Job): Promise<void> {
    const slot = this.#free.shift() as Slot;
    this.#running.add(job);
    await job.run(slot.open);
    this.#running.delete(job);
    this.#free.push(slot);
    job.finish();
    this.#advance();
  }

  #advance(): void {
    this.#queue.startWhile(this.#hasRoom);
    if (this.#closed) for (const slot of this.#free.splice(0)) slot.close();
    if (!this.idle || this.#idleWaiters.length === 0) return;
    for (const resolve of this.#idleWaiters) resolve();
    this.#idleWaiters = [];
  }
}
