import { AsyncResource } from 'node:async_hooks';
import { nextTurn, onAbort, pace } from '#support';
import type { Source } from '../source.js';
import { ignore, Pass, type Pull } from './pass.js';
import type { Stage } from './stages.js';

const DONE = Object.freeze({ done: true, value: undefined });
const NO_WORK = Promise.resolve();

/** Drives one pass over a pipeline's stages. Not a generator, because a generator cannot be left while it waits. */
export class Loop<T> implements AsyncIterableIterator<T, undefined> {
  readonly #pass = new Pass();
  readonly #source: Source<unknown>;
  readonly #pull: Pull<T>;
  readonly #signals: readonly AbortSignal[];
  /** The stages run in the async context that began the loop. */
  readonly #caller = new AsyncResource('GpuPipeline');
  #stopListening: (() => void)[] | undefined;
  #intake: 'ready' | 'pulling' | 'ended' = 'ready';
  /** Settles when the calls so far have been answered. */
  #turn: Promise<unknown> = NO_WORK;
  #closing: Promise<unknown> | undefined;
  /** What the consumer has yet to be told. */
  #failure: { error: unknown } | undefined;

  constructor(source: Source<unknown>, stages: readonly Stage[], signals: readonly AbortSignal[]) {
    this.#source = source;
    this.#signals = signals;
    const chain = (upstream: Pull, stage: Stage) => stage(upstream as Pull<never>, this.#pass);
    this.#pull = stages.reduce(chain, () => this.#take()) as Pull<T>;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<T, undefined>> {
    return this.give((value) => ({ done: false as const, value })).then((step) => step ?? DONE);
  }

  /**
   * Calls `receive` with the next value, in the same instant that its buffers become the consumer's, so that no abort
   * can come between the two. Resolves with undefined at the end.
   */
  give<Result>(receive: (value: T) => Result): Promise<Awaited<Result> | undefined> {
    const result = this.#turn.then(() => this.#caller.runInAsyncScope(() => this.#step(receive)));
    this.#turn = result.catch(ignore);
    return result;
  }

  async return(): Promise<IteratorResult<T, undefined>> {
    const mayBeStalled = this.#intake === 'pulling';
    const isFirst = !this.#closing;
    const closing = this.#stop(new DOMException('The loop over the pipeline was left', 'AbortError'));
    this.#failure = undefined;
    if (isFirst) await (mayBeStalled ? Promise.race([closing.catch(ignore), nextTurn()]) : closing);
    return DONE;
  }

  async #step<Result>(receive: (value: T) => Result): Promise<Awaited<Result> | undefined> {
    const pass = this.#pass;
    try {
      this.#listen();
      pass.signal.throwIfAborted();
      const packet = await pass.wait(this.#pull());
      if (packet) {
        await pass.wait(packet.ended);
        pass.signal.throwIfAborted();
        return await receive(pass.handOver(packet));
      }
      this.#stop(undefined);
    } catch (error) {
      this.#fail(error);
    }
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure.error;
    return undefined;
  }

  #listen(): void {
    if (this.#stopListening || this.#closing) return;
    this.#stopListening = this.#signals.map((signal) => onAbort(signal, () => this.#fail(signal.reason)));
    for (const signal of this.#signals) signal.throwIfAborted();
  }

  async #take(): ReturnType<Pull> {
    await pace();
    this.#pass.signal.throwIfAborted();
    this.#intake = 'pulling';
    try {
      const step = await this.#source.next();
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
    this.#closing = this.#caller.runInAsyncScope(async () => {
      await undefined; // The source's own code may call back, and must find the loop stopped.
      return this.#intake === 'ended' || this.#source.close();
    });
    for (const stop of this.#stopListening ?? []) stop();
    this.#pass.stop(reason);
    return this.#closing;
  }
}
