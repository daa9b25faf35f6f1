import { AsyncResource } from 'node:async_hooks';
import { GpuError, type PoolWork, type StreamPool } from 'gpu-streams';
import { Observable, type Observer, type OperatorFunction, Subject, type Subscriber, takeUntil } from 'rxjs';
import { giveBack, pace, Queue } from '#support';
import type { GpuWork, OperatorOptions, Overflow } from '../options.js';

/** What tells the operators apart: how many jobs they run, and what they do with a value that comes meanwhile. */
export interface Policy {
  concurrency: number;
  maxQueued: number;
  overflow: Overflow;
  /** Whether a new value aborts the jobs before it. */
  preempts?: boolean;
}

interface Plan<Value, Result> extends Policy, OperatorOptions<Value, Awaited<Result>> {
  pool: StreamPool;
  work: GpuWork<Value, Result>;
}

/** Builds an operator that runs `work` in `pool` for the values that `policy` admits. */
export function flatten<Value, Result>(
  pool: StreamPool,
  work: GpuWork<Value, Result>,
  { priority, onDrop, onDiscard }: OperatorOptions<Value, Awaited<Result>>,
  policy: Policy,
): OperatorFunction<Value, Awaited<Result>> {
  const plan = { pool, work, priority, onDrop, onDiscard, ...policy };
  return (source) =>
    new Observable((subscriber) => {
      if (subscriber.closed) return;
      const flattener = new Flattener(plan, subscriber);
      // takeUntil also stops a synchronous source, whose subscription is not returned until it is done.
      const ended = new Subject<void>();
      subscriber.add(() => {
        flattener.stop();
        ended.next();
      });
      return source.pipe(takeUntil(ended)).subscribe(flattener);
    });
}

/** Jobs that are given up together. They share a signal, since making one costs more than a whole job. */
class Cohort {
  readonly controller = new AbortController();
  active = 0;
  abandoned = false;
}

/** Making a fresh reason for each abort, with its stack trace, would double the cost of a switch. */
const ABANDONED = new DOMException('The subscription ended or moved on to a newer value', 'AbortError');

/** The state of one subscription. */
class Flattener<Value, Result> implements Observer<Value> {
  readonly #plan: Plan<Value, Result>;
  readonly #subscriber: Subscriber<Awaited<Result>>;
  /** Values that wait for their turn, each with the async context that it arrived in. */
  readonly #queue = new Queue<{ value: Value; context: AsyncResource }>();
  #cohort = new Cohort();
  #sourceDone = false;
  #failed = false;

  constructor(plan: Plan<Value, Result>, subscriber: Subscriber<Awaited<Result>>) {
    this.#plan = plan;
    this.#subscriber = subscriber;
  }

  next(value: Value): void {
    if (this.#plan.preempts) this.#abandonJobs();
    if (this.#hasEnded()) giveBack(this.#plan.onDrop, value);
    else if (this.#hasRoom() && this.#queue.length === 0) this.#start(value);
    else this.#enqueue(value);
  }

  error(error: unknown): void {
    this.#failed = true;
    this.#subscriber.error(error);
  }

  complete(): void {
    this.#sourceDone = true;
    this.#advance();
  }

  stop(): void {
    this.#abandonJobs();
    while (this.#queue.length > 0) this.#dropOldest();
  }

  /**
   * No job starts after this. The user's code can still reach the source then: from an error handler, which runs
   * before the subscriber is closed, and from abort listeners and `onDrop`, which run while it is.
   */
  #hasEnded(): boolean {
    return this.#failed || this.#subscriber.closed;
  }

  #hasRoom(): boolean {
    return this.#cohort.active < this.#plan.concurrency;
  }

  #enqueue(value: Value): void {
    const { maxQueued, overflow, onDrop } = this.#plan;
    if (this.#queue.length < maxQueued || overflow === 'dropOldest') {
      this.#queue.push({ value, context: new AsyncResource('GpuOperatorValue') });
      if (this.#queue.length > maxQueued) this.#dropOldest();
      return;
    }
    this.#failed ||= overflow === 'error';
    giveBack(onDrop, value);
    if (overflow === 'dropNewest') return;
    const message =
      `More than ${maxQueued} values are waiting for the device. ` +
      'Raise maxQueued, set overflow to drop some, or pull the source with mapIterableGpu';
    this.error(new GpuError('OVERFLOW', message));
  }

  #dropOldest(): void {
    const oldest = this.#queue.shift();
    oldest?.context.runInAsyncScope(() => giveBack(this.#plan.onDrop, oldest.value));
  }

  #abandonJobs(): void {
    // A loop, because an abort listener may feed the source.
    while (this.#cohort.active > 0) {
      const cohort = this.#cohort;
      this.#cohort = new Cohort();
      cohort.abandoned = true;
      cohort.controller.abort(ABANDONED);
    }
  }

  #start(value: Value): void {
    const { pool, work, priority, onDrop, onDiscard } = this.#plan;
    const cohort = this.#cohort;
    let started = false;
    const job: PoolWork<Result> = (stream, context) => {
      started = true;
      return work(value, stream, context);
    };
    cohort.active++;
    pool.run(job, { priority, signal: cohort.controller.signal, onDiscard }).then(
      (result) => {
        if (cohort.abandoned) return giveBack(onDiscard, result);
        cohort.active--;
        this.#subscriber.next(result);
        this.#advance();
      },
      async (error) => {
        if (!started) giveBack(onDrop, value);
        // A closed pool refuses at once, so `retry` would otherwise never leave this turn.
        if (!started && !cohort.abandoned) await pace();
        if (!cohort.abandoned) this.error(error);
      },
    );
  }

  #advance(): void {
    while (this.#queue.length > 0 && this.#hasRoom() && !this.#hasEnded()) {
      const oldest = this.#queue.shift();
      oldest?.context.runInAsyncScope(this.#start, this, oldest.value);
    }
    if (this.#sourceDone && this.#cohort.active === 0 && !this.#failed) this.#subscriber.complete();
  }
}
