import { setMaxListeners } from 'node:events';
import { stat } from 'node:fs/promises';
import PQueue from 'p-queue';
import type { Piscina } from 'piscina';
import { clearInterval, onAbort, setInterval } from '#support';
import { namingFile } from '../../formats/data-file.js';
import type { FilePath } from '../../formats/paths.js';
import type { Progress, ProgressOptions } from '../../storage/cache/progress.js';
import { sum } from '../../storage/fields.js';
import type { Task } from './task.js';

const REPORT_MS = 100;

/** What the work on one file may use. */
export interface FileWork extends ProgressOptions {
  /** Runs a task in a worker thread. It settles only once that has stopped writing. */
  run(task: Omit<Task, 'path' | 'progress'>): Promise<void>;
}

/** The worker threads of one call of `openTable`. None starts if all is in the cache. The first error stops them all. */
export class TableWorkers implements AsyncDisposable {
  readonly #paths: readonly FilePath[];
  readonly #threads: number;
  readonly #onProgress: ProgressOptions['onProgress'];
  readonly #stop = new AbortController();
  readonly #forgetSignal: (() => void) | undefined;
  #pool: Promise<Piscina> | undefined;
  #ending: Promise<void> | undefined;

  constructor(paths: readonly FilePath[], threads: number, { signal, onProgress }: ProgressOptions) {
    signal?.throwIfAborted();
    this.#paths = paths;
    this.#threads = threads;
    this.#onProgress = onProgress;
    this.#forgetSignal = signal && onAbort(signal, () => this.#stop.abort(signal.reason));
    setMaxListeners(0, this.#stop.signal);
    onAbort(this.#stop.signal, () => this.#end());
  }

  /** Calls `work` for each file, several at a time, and reports the progress of their tasks. */
  async forEachFile<Result>(
    stage: Progress['stage'],
    work: (path: FilePath, index: number, tools: FileWork) => Promise<Result>,
  ): Promise<Result[]> {
    const { signal } = this.#stop;
    const paths = this.#paths;
    const sizes: number[] = [];
    for (const path of this.#onProgress ? paths : [])
      sizes.push(
        await stat(path).then(
          ({ size }) => size,
          () => 0,
        ),
      );
    const done = new Float64Array(new SharedArrayBuffer(8 * paths.length));
    let running = 0;
    let hasWorked = false;
    let waiting: Progress | undefined;
    const own = (): Progress => ({
      stage,
      unit: 'bytes',
      done: sum(sizes.map((size, i) => Math.min(size, done[i] ?? 0))),
      total: sum(sizes),
    });
    const timer = setInterval(() => {
      this.#report(running > 0 ? own() : waiting);
      waiting = undefined;
    }, REPORT_MS);

    const queue = new PQueue({ concurrency: this.#threads });
    const results: Result[] = [];
    for (const [index, path] of paths.entries()) {
      const run: FileWork['run'] = async (task) => {
        hasWorked = true;
        running++;
        await this.#run({ ...task, path, progress: done.subarray(index, index + 1) }, path).finally(
          () => running--,
        );
      };
      const onProgress = (progress: Progress) => {
        waiting = progress;
      };
      await queue.onSizeLessThan(1);
      if (signal.aborted) break;
      queue.add(async () => {
        try {
          results[index] = await work(path, index, { signal, onProgress, run });
          done[index] = Infinity;
        } catch (error) {
          this.#stop.abort(error);
        }
      });
    }
    await queue.onIdle();
    clearInterval(timer);
    if (hasWorked) this.#report(own());
    signal.throwIfAborted();
    return results;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#forgetSignal?.();
    await this.#end();
  }

  #report(progress: Progress | undefined): void {
    try {
      if (progress && !this.#stop.signal.aborted) this.#onProgress?.(progress);
    } catch (error) {
      this.#stop.abort(error);
    }
  }

  async #run(task: Task, path: FilePath): Promise<void> {
    const { signal } = this.#stop;
    signal.throwIfAborted();
    this.#pool ??= this.#startPool();
    const pool = await this.#pool;
    signal.throwIfAborted();
    await namingFile(path, 'openTable', () => pool.run(task)).finally(() => this.#ending);
  }

  async #startPool(): Promise<Piscina> {
    const { Piscina } = await import('piscina');
    const pool = new Piscina({
      filename: new URL('./worker-thread.js', import.meta.url).href,
      minThreads: 0,
      maxThreads: this.#threads,
      idleTimeout: Infinity,
      recordTiming: false,
    });
    return pool.on('error', (error) => this.#stop.abort(error));
  }

  #end(): Promise<void> | undefined {
    this.#ending ??= this.#pool?.then((pool) => pool.destroy()).catch(() => {});
    return this.#ending;
  }
}
