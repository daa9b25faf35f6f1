import { GpuError, messageOf, onAbort } from '#support';
import { WorkerPool } from '#worker-pool';
import type { Progress, ProgressOptions } from '../../storage/cache/progress.js';
import type { Call, Calls } from './indexer-thread.js';

/** A worker thread that does all the work on the paths of one catalogue, a call at a time. */
export class Indexer implements AsyncDisposable {
  readonly #pool = new WorkerPool<Call, unknown>(new URL('./indexer-thread.js', import.meta.url), {
    threads: 1,
    idleMs: Infinity,
  });
  readonly #options: ProgressOptions;

  constructor(options: ProgressOptions) {
    this.#options = options;
  }

  /** An abort or an error of `onProgress` ends the thread, and the call settles once that has stopped. */
  async call<Name extends keyof Calls>(
    name: Name,
    argument?: Parameters<Calls[Name]>[0],
  ): Promise<Awaited<ReturnType<Calls[Name]>>> {
    const { signal, onProgress } = this.#options;
    signal?.throwIfAborted();
    const stop = new AbortController();
    const stopListening = signal && onAbort(signal, () => stop.abort(signal.reason));
    const onMessage = (progress: Progress) => {
      try {
        if (!stop.signal.aborted) onProgress?.(progress);
      } catch (error) {
        stop.abort(error);
      }
    };
    try {
      const result = await this.#pool.run({ name, argument }, { signal: stop.signal, onMessage });
      stop.signal.throwIfAborted();
      return result as Awaited<ReturnType<Calls[Name]>>;
    } catch (error) {
      if (stop.signal.aborted || error instanceof GpuError || (error as Error).name === 'RangeError')
        throw error;
      throw new GpuError('BAD_DATA', messageOf(error), { operation: 'openImages' });
    } finally {
      stopListening?.();
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#pool[Symbol.asyncDispose]();
  }
}
