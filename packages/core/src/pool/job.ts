import { AsyncResource } from 'node:async_hooks';
import { giveBack, pace } from '#support';
import type { Stream } from '../api/stream.js';
import { Scope } from '../engine/scope.js';
import type { PoolWork } from './options.js';

/** A value or an error. `undefined` can be thrown, so an error alone cannot mark a failure. */
export type Outcome<T> = { ok: true; value: T } | { ok: false; error: unknown };

/** What a job does, and where its outcome goes. */
export interface JobPlan<Result> {
  priority: number;
  work: PoolWork<Result | PromiseLike<Result>>;
  /** Called exactly once: when the job has ended, or as soon as it is cancelled. */
  settle(outcome: Outcome<Result>): void;
  onDiscard?(result: Result): void;
}

/** One call of a user's function on a pool's stream, in the async context that asked for it. */
export class Job<Result = unknown> {
  /** Lasts from the call of its work until its stream is idle. */
  readonly scope = new Scope('job');
  readonly #plan: JobPlan<Result>;
  readonly #caller = new AsyncResource('GpuPoolJob');
  #controller: AbortController | undefined;
  #cancellation: { reason: unknown } | undefined;
  #result: { value: Result } | undefined;
  #failure: { error: unknown } | undefined;
  #settled = false;
  #onSettled: (() => void) | undefined;

  constructor(plan: JobPlan<Result>) {
    this.#plan = plan;
  }

  get priority(): number {
    return this.#plan.priority;
  }

  /** Made on demand, since an AbortSignal costs more than all the rest of a job. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#cancellation) this.#controller.abort(this.#cancellation.reason);
    return this.#controller.signal;
  }

  onSettled(listener: () => void): void {
    this.#onSettled = listener;
  }

  /** Calls the work, then waits until its stream is idle. Never rejects: {@link finish} reports the outcome. */
  run(openStream: () => Stream): Promise<void> {
    return this.#caller.runInAsyncScope(() => this.scope.run(() => this.#perform(openStream)));
  }

  /** Delivers the outcome of {@link run}, or discards a result that cannot be delivered. */
  finish(): void {
    const result = this.#result;
    if (result && (this.#failure || this.#settled)) {
      this.#caller.runInAsyncScope(() => giveBack(this.#plan.onDiscard, result.value));
    }
    if (this.#failure) this.#settle({ ok: false, error: this.#failure.error });
    else if (result) this.#settle({ ok: true, value: result.value });
  }

  /** Ends the caller's wait and tells the work, which may run on. */
  cancel(reason: unknown): void {
    if (this.#settled) return;
    this.#cancellation = { reason };
    this.#settle({ ok: false, error: reason });
    this.#caller.runInAsyncScope(() => this.#controller?.abort(reason));
  }

  async #perform(openStream: () => Stream): Promise<void> {
    const { work } = this.#plan;
    let stream: Stream | undefined;
    try {
      stream = openStream();
      this.#result = { value: await work(stream, new SignalOf(this)) };
    } catch (error) {
      this.#failure = { error };
      await pace(); // Also so that a job never ends inside the call that started it.
    }
    // Again if a callback has queued more meanwhile.
    for (let first = true; stream && (first || stream.pending > 0); first = false) {
      try {
        const wait = stream.drainUnlessIdle() ?? pace();
        if (wait) await wait;
      } catch (error) {
        this.#failure ??= { error };
        stream.close(); // The next job gets a new stream, or the device's reason for refusing one.
      }
    }
    this.scope.end();
  }

  #settle(outcome: Outcome<Result>): void {
    if (this.#settled) return;
    this.#settled = true;
    this.#onSettled?.();
    this.#plan.settle(outcome);
  }
}

/** Shows a job's signal, and nothing else of it. */
export class SignalOf {
  readonly #owner: { readonly signal: AbortSignal };

  constructor(owner: { readonly signal: AbortSignal }) {
    this.#owner = owner;
  }

  get signal(): AbortSignal {
    return this.#owner.signal;
  }
}
