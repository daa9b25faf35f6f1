import { AsyncResource } from 'node:async_hooks';
import { isGpuError } from '#support';
import { endScope, runInScope } from '../scope.js';
import type { Stream } from '../stream.js';
import type { PoolWork } from './options.js';

/** A context that no callback or job started, so that a wait in it is never taken for a deadlock. */
const NOBODY = new AsyncResource('GpuPool');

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

/** Hands the user something to free. Nobody is left to catch an error, so it becomes a process warning. */
export function giveBack<T>(free: ((value: T) => void) | undefined, value: T): void {
  try {
    free?.(value);
  } catch (error) {
    process.emitWarning(error instanceof Error ? error : String(error));
  }
}

/** One call of a user's function on a pool's stream, in the async context that asked for it. */
export class Job<Result = unknown> {
  readonly #plan: JobPlan<Result>;
  readonly #caller = new AsyncResource('GpuPoolJob');
  #controller: AbortController | undefined;
  #cancellation: { reason: unknown } | undefined;
  #result: { value: Result } | undefined;
  #failure: { error: unknown } | undefined;
  #settled = false;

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

  /** Calls the work, then waits until its stream is idle. Never rejects: {@link finish} reports the outcome. */
  async run(openStream: () => Stream): Promise<void> {
    let stream: Stream | undefined;
    try {
      stream = openStream();
      this.#result = { value: await this.#call(stream) };
    } catch (error) {
      this.#failure = { error };
    }
    if (stream) await this.#drain(stream);
    endScope(this);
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

  #call(stream: Stream): Promise<Result> {
    const { work } = this.#plan;
    const context = new Context(this);
    // A returned event starts its wait only when it is adopted, which must happen in the caller's context too.
    return this.#caller.runInAsyncScope(() => runInScope(this, () => Promise.resolve(work(stream, context))));
  }

  async #drain(stream: Stream): Promise<void> {
    try {
      // Again if a callback has queued more meanwhile.
      do await this.#caller.runInAsyncScope(stream.drain, stream);
      while (stream.pending > 0 && !stream.closed);
    } catch (error) {
      this.#failure ??= { error };
      stream.close(); // The next job gets a new stream, or the device's reason for refusing one.
      // The stream waits for the callback that asked for this job. Ending that callback's wait lets it drain.
      if (isGpuError(error, 'DEADLOCK') && stream.pending > 0) this.cancel(error);
    }
    if (stream.pending === 0) return;
    await NOBODY.runInAsyncScope(stream.drain, stream).catch((error) => {
      this.#failure ??= { error };
    });
  }

  #settle(outcome: Outcome<Result>): void {
    if (this.#settled) return;
    this.#settled = true;
    this.#plan.settle(outcome);
  }
}

/** Shows a job's signal, and nothing else of it. */
export class Context {
  readonly #owner: { readonly signal: AbortSignal };

  constructor(owner: { readonly signal: AbortSignal }) {
    this.#owner = owner;
  }

  get signal(): AbortSignal {
    return this.#owner.signal;
  }
}
