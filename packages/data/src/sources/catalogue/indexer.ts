import { Worker } from 'node:worker_threads';
import { abortable, GpuError } from '#support';
import type { ProgressOptions } from '../../storage/cache/progress.js';
import type { Calls, Outcome, Reply } from './indexer-thread.js';

/** A worker thread that does all the work on the paths of one catalogue, a call at a time. */
export class Indexer implements AsyncDisposable {
  // The process's own flags, such as --input-type, are not for this module.
  readonly #worker = new Worker(new URL('./indexer-thread.js', import.meta.url), { execArgv: [] });
  readonly #signal: AbortSignal | undefined;
  #call: { resolve(outcome: Outcome): void; reject(error: unknown): void } | undefined;
  #failure: { error: unknown } | undefined;

  constructor({ signal, onProgress }: ProgressOptions) {
    this.#signal = signal;
    this.#worker.on('error', (error) => this.#fail(error));
    this.#worker.on('message', (reply: Reply) => {
      try {
        if (!('progress' in reply)) this.#call?.resolve(reply);
        else if (!this.#failure) onProgress?.(reply.progress);
      } catch (error) {
        this.#fail(error);
      }
    });
  }

  /** An abort or an error of `onProgress` ends the thread, and the call settles once that has stopped. */
  async call<Name extends keyof Calls>(
    name: Name,
    ...[argument]: Parameters<Calls[Name]>
  ): Promise<Awaited<ReturnType<Calls[Name]>>> {
    if (this.#failure) throw this.#failure.error;
    const answer = new Promise<Outcome>((resolve, reject) => {
      this.#call = { resolve, reject };
    });
    this.#worker.postMessage({ name, argument });
    const outcome = await abortable(answer, this.#signal).catch(async (error) => {
      this.#fail(error);
      await this.#worker.terminate();
      throw error;
    });
    if ('result' in outcome) return outcome.result as Awaited<ReturnType<Calls[Name]>>;
    const { failure, isRangeError } = outcome;
    throw isRangeError
      ? new RangeError(failure)
      : new GpuError('BAD_DATA', failure, { operation: 'openImages' });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#worker.terminate();
  }

  #fail(error: unknown): void {
    this.#failure ??= { error };
    this.#call?.reject(error);
  }
}
