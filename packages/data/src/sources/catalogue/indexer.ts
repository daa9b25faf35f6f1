import { Worker } from 'node:worker_threads';
import { abortable, GpuError } from '#support';
import type { ProgressOptions } from '../../storage/cache/progress.js';
import type { Calls, Reply } from './indexer-thread.js';

/** A worker thread that does all the work on the paths of one catalogue, a call at a time. */
export class Indexer implements AsyncDisposable {
  // The process's own flags, such as --input-type, are not for this module.
  readonly #worker = new Worker(new URL('./indexer-thread.js', import.meta.url), { execArgv: [] });
  readonly #signal: AbortSignal | undefined;
  #call: { resolve(result: unknown): void; reject(error: unknown): void } | undefined;
  #failure: { error: unknown } | undefined;

  constructor({ signal, onProgress }: ProgressOptions) {
    this.#signal = signal;
    this.#worker.on('error', (error) => this.#fail(error));
    this.#worker.on('message', (reply: Reply) => {
      try {
        if ('result' in reply) this.#call?.resolve(reply.result);
        else if ('failure' in reply) throw errorOf(reply);
        else if (!this.#failure) onProgress?.(reply.progress);
      } catch (error) {
        this.#fail(error);
      }
    });
  }

  /** A call that fails or is aborted ends the thread, and settles once that has stopped. */
  async call<Name extends keyof Calls>(
    name: Name,
    ...[argument]: Parameters<Calls[Name]>
  ): Promise<Awaited<ReturnType<Calls[Name]>>> {
    if (this.#failure) throw this.#failure.error;
    const result = new Promise((resolve, reject) => {
      this.#call = { resolve, reject };
    });
    this.#worker.postMessage({ name, argument });
    try {
      return (await abortable(result, this.#signal)) as Awaited<ReturnType<Calls[Name]>>;
    } catch (error) {
      this.#fail(error);
      await this.#worker.terminate();
      throw error;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#worker.terminate();
  }

  #fail(error: unknown): void {
    this.#failure ??= { error };
    this.#call?.reject(error);
  }
}

function errorOf({ failure, isRangeError }: Extract<Reply, { failure: string }>): Error {
  return isRangeError
    ? new RangeError(failure)
    : new GpuError('BAD_DATA', failure, { operation: 'openImages' });
}
