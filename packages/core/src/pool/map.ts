import { AsyncResource } from 'node:async_hooks';
import { giveBack, nextTurn, onAbort } from '#support';
import { Job, type Outcome, SignalOf } from './job.js';
import type { JobRunner } from './job-runner.js';
import type { JobContext, MapOptions, MapWork } from './options.js';
import type { Source } from './source.js';

/** {@link MapOptions} with the defaults filled in. */
export interface MapSettings<Item, Result> extends MapOptions<Item, Result> {
  ordered: boolean;
  prefetch: number;
  priority: number;
}

interface Request<Result> {
  resolve(step: IteratorResult<Result, undefined>): void;
  reject(error: unknown): void;
}

/** What a job is told of its item. */
export class ItemContext extends SignalOf {
  readonly index: number;

  constructor(job: JobContext, index: number) {
    super(job);
    this.index = index;
  }
}

const DONE = Object.freeze({ done: true, value: undefined });
const ignore = () => {};

/** The results of `pool.map`. Not a generator, because a generator cannot be left while it waits. */
export class MapIterator<Item, Result> implements AsyncIterableIterator<Result, undefined> {
  readonly #runner: JobRunner;
  readonly #source: Source<Item>;
  readonly #work: MapWork<Item, Result | PromiseLike<Result>>;
  readonly #settings: MapSettings<Item, Result>;
  readonly #caller = new AsyncResource('GpuPoolMap');
  readonly #jobs = new Set<Job>();
  /** Outcomes by their turn to be delivered. */
  readonly #ready = new Map<number, Outcome<Result>>();
  readonly #requests: Request<Result>[] = [];
  #taken = 0;
  #settled = 0;
  #delivered = 0;
  /**
   * `starting` lasts from an item's arrival until its job has been called. Only then is the next item taken, so a
   * source may refill one array for every item.
   */
  #intake: 'ready' | 'pulling' | 'starting' | 'ended' = 'ready';
  #jobFailed = false;
  /** What to throw once nothing else is left to deliver. */
  #lastError: { error: unknown } | undefined;
  #stopped = false;
  #advancing = false;
  #stopListening: (() => void) | undefined;

  constructor(
    runner: JobRunner,
    source: Source<Item>,
    work: MapWork<Item, Result | PromiseLike<Result>>,
    settings: MapSettings<Item, Result>,
  ) {
    this.#runner = runner;
    this.#source = source;
    this.#work = work;
    this.#settings = settings;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<Result, undefined>> {
    return new Promise((resolve, reject) => {
      this.#requests.push({ resolve, reject });
      if (!this.#stopped && !this.#stopListening) this.#listen();
      this.#advance();
    });
  }

  async return(): Promise<IteratorResult<Result, undefined>> {
    const mayBeStalled = this.#intake === 'pulling';
    const closing = this.#stop(new DOMException('The loop over pool.map was left', 'AbortError'));
    this.#lastError = undefined;
    this.#advance();
    await (mayBeStalled ? Promise.race([closing.catch(ignore), nextTurn()]) : closing);
    return DONE;
  }

  #listen(): void {
    const { signal } = this.#settings;
    if (signal?.aborted) this.#fail(signal.reason);
    else if (signal) this.#stopListening = onAbort(signal, () => this.#fail(signal.reason));
  }

  #fail(error: unknown): void {
    this.#lastError = { error };
    this.#stop(error).catch(ignore); // As in `for await`, the first error outranks one from closing the source.
    this.#advance();
  }

  /** Gives up whatever is in hand. Resolves when the source has closed. */
  #stop(reason: unknown): Promise<void> {
    if (this.#stopped) return Promise.resolve();
    this.#stopped = true;
    this.#stopListening?.();
    return this.#caller.runInAsyncScope(async () => {
      const unread = [...this.#ready.values()];
      this.#ready.clear();
      for (const outcome of unread) if (outcome.ok) giveBack(this.#settings.onDiscard, outcome.value);
      for (const job of this.#jobs) this.#runner.cancel(job, reason);
      if (this.#intake !== 'ended') await this.#source.close();
    });
  }

  /** Delivers and pulls for as long as either is possible. Both may lead back here, which is then left to the loop. */
  #advance(): void {
    if (this.#advancing) return;
    this.#advancing = true;
    while (this.#deliver() || this.#pull());
    this.#advancing = false;
  }

  #deliver(): boolean {
    const request = this.#requests[0];
    if (!request) return false;
    const outcome = this.#ready.get(this.#delivered);
    if (outcome) {
      this.#ready.delete(this.#delivered++);
      if (!outcome.ok) {
        this.#fail(outcome.error);
        return true;
      }
      request.resolve({ done: false, value: outcome.value });
    } else if (this.#stopped || (this.#intake === 'ended' && this.#delivered === this.#taken)) {
      this.#stop(undefined);
      if (this.#lastError) request.reject(this.#lastError.error);
      else request.resolve(DONE);
      this.#lastError = undefined;
    } else {
      return false;
    }
    this.#requests.shift();
    return true;
  }

  #pull(): boolean {
    const hasRoom = this.#taken - this.#delivered < this.#settings.prefetch;
    if (this.#intake !== 'ready' || !hasRoom || this.#stopped || this.#jobFailed) return false;
    this.#intake = 'pulling';
    this.#caller.runInAsyncScope(this.#askSource);
    return true;
  }

  readonly #askSource = (): void => {
    try {
      const step = this.#source.next();
      if ('then' in step) Promise.resolve(step).then(this.#receive).catch(this.#sourceFailed);
      else this.#receive(step);
    } catch (error) {
      this.#sourceFailed(error);
    }
  };

  readonly #receive = (step: IteratorResult<Item, unknown>): void => {
    if (step.done) this.#intake = 'ended';
    else if (this.#stopped) giveBack(this.#settings.onDrop, step.value);
    else this.#submit(step.value);
    this.#advance();
  };

  readonly #sourceFailed = (error: unknown): void => {
    this.#intake = 'ended';
    if (!this.#stopped) this.#lastError = { error };
    this.#advance();
  };

  #submit(item: Item): void {
    const { priority, ordered, onDrop, onDiscard } = this.#settings;
    const work = this.#work;
    const index = this.#taken++;
    let started = false;
    const job: Job = new Job<Result>({
      priority,
      onDiscard,
      work: (stream, context) => {
        started = true;
        try {
          return work(item, stream, new ItemContext(context, index));
        } finally {
          this.#intake = 'ready';
          this.#advance();
        }
      },
      settle: (outcome) => {
        this.#jobs.delete(job);
        if (!started) this.#caller.runInAsyncScope(() => giveBack(onDrop, item));
        if (this.#stopped) return;
        this.#jobFailed ||= !outcome.ok;
        this.#ready.set(ordered ? index : this.#settled++, outcome);
        this.#advance();
      },
    });
    this.#intake = 'starting';
    this.#jobs.add(job);
    this.#runner.submit(job);
  }
}
