import { AsyncResource } from 'node:async_hooks';
import type { ItemSource } from '#support';
import { nextTurn, onAbort, pace } from '#support';
import type { Stage } from './pass.js';
import { ignore, NO_WORK, Pass, type Pull } from './pass.js';

const DONE = Object.freeze({ done: true, value: undefined });

/** Drives one pass over a pipeline's stages. Not a generator, because a generator cannot be left while it waits. */
export class Loop<T> implements AsyncIterableIterator<T, undefined> {
  readonly #pass = new Pass();
  readonly #source: ItemSource<unknown>;
  readonly #pull: Pull<T>;
  readonly #signals: readonly AbortSignal[];
  /** The stages run in the async context that began the loop. */
  readonly #caller = new AsyncResource('GpuPipeline');
  #stopListening: (() => void)[] | undefined;
  #intake: 'ready' | 'pulling' | 'ended' = 'ready';
  /** Calls are answered in order, so one waits for the latest while any is unanswered. */
  #latest: Promise<unknown> = NO_WORK;
  #unanswered = 0;
  #closing: Promise<unknown> | undefined;
  /** What the consumer has yet to be told. */
  #failure: { error: unknown } | undefined;

  constructor(source: ItemSource<unknown>, stages: readonly Stage[], signals: readonly AbortSignal[]) {
    this.#source = source;
    this.#signals = signals;
    const chain = (upstream: Pull, stage: Stage) => stage(upstream as Pull<never>, this.#pass);
    this.#pull = stages.reduce(chain, () => this.#take()) as Pull<T>;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<T, undefined>> {
    return this.give<IteratorResult<T, undefined>>((value) => ({ done: false, value }), DONE);
  }

  /**
   * Calls `receive` with the next value, in the same instant that its buffers become the consumer's, so that no abort
   * can come between the two. Resolves with `atEnd` when there is none.
   */
  give<Result>(receive: (value: T) => Result | Promise<Result>, atEnd: Result): Promise<Result> {
    const step = () => this.#caller.runInAsyncScope(() => this.#step(receive, atEnd));
    const result = this.#unanswered++ === 0 ? step() : this.#latest.then(step, step);
    this.#latest = result;
    return result;
  }

  async return(): Promise<IteratorResult<T, undefined>> {
    const mayBeStalled = this.#intake === 'pulling';
    const isFirst = !this.#closing;
    const closing = this.#stop(new DOMException('The loop was left', 'AbortError'));
    this.#failure = undefined;
    if (isFirst) await (mayBeStalled ? Promise.race([closing.catch(ignore), nextTurn()]) : closing);
    return DONE;
  }

  async #step<Result>(receive: (value: T) => Result | Promise<Result>, atEnd: Result): Promise<Result> {
    const pass = this.#pass;
    try {
      this.#listen();
      pass.signal.throwIfAborted();
      const packet = await pass.wait(this.#pull());
      if (packet) {
        if (packet.ended !== NO_WORK) await pass.wait(packet.ended);
        pass.signal.throwIfAborted();
        const result = receive(pass.handOver(packet));
        return result instanceof Promise ? await result : result;
      }
      this.#stop(undefined);
    } catch (error) {
      this.#fail(error);
    } finally {
      this.#unanswered--;
    }
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure.error;
    return atEnd;
  }

  #listen(): void {
    if (this.#stopListening || this.#closing) return;
    this.#stopListening = this.#signals.map((signal) => onAbort(signal, () => this.#fail(signal.reason)));
    for (const signal of this.#signals) signal.throwIfAborted();
  }

  async #take(): ReturnType<Pull> {
    const turn = pace();
    if (turn) await turn;
    this.#pass.signal.throwIfAborted();
    this.#intake = 'pulling';
    try {
      const next = this.#source.next();
      const step = 'then' in next ? await next : next;
      this.#intake = step.done ? 'ended' : 'ready';
      return step.done ? undefined : this.#pass.pack(step.value, [], NO_WORK);
    } catch (error) {
      this.#intake = 'ended';
      throw error;
    }
  }

  #fail(error: unknown): void {
    if (this.#closing) return;
    this.#failure = { error };
    this.#stop(error).catch(ignore); // As in `for await`, the first error outranks one from closing the source.
  }

  /** Gives up whatever is in hand. Resolves when the source has closed. */
  #stop(reason: unknown): Promise<unknown> {
    if (this.#closing) return this.#closing;
    this.#closing = NO_WORK; // The user's code may call back from here on, and must find the loop stopped.
    for (const stop of this.#stopListening ?? []) stop();
    this.#closing = this.#caller.runInAsyncScope(async () => {
      this.#pass.stop(reason);
      return this.#intake === 'ended' || this.#source.close();
    });
    return this.#closing;
  }
}
