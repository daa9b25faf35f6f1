import { setMaxListeners } from 'node:events';
import PQueue from 'p-queue';
import type { Piscina } from 'piscina';
import { onAbort, setTimeout, warnOf } from '#support';
import type { Outcome, WorkerTask } from './map-task.js';

/** How long a task may go on after its loop has ended. Its thread is then replaced, which loads the module again. */
const GRACE_MS = 1000;

/** Threads end after this long without work, so that a loader that is never closed does not keep them. */
const IDLE_MS = 60_000;

/** The worker threads of one loader. They start with the first task, and do not keep the process alive while idle. */
export class MapWorkers {
  readonly #threads: number;
  /**
   * Tasks wait here and not in the pool, so that those of a loop that has ended need not run. The pool would also
   * start no thread for a waiting task after it has lost one.
   */
  readonly #admission: PQueue;
  #pool: Promise<Piscina> | undefined;
  #hasEndedThreads = false;

  constructor(threads: number) {
    this.#threads = threads;
    this.#admission = new PQueue({ concurrency: threads });
  }

  /** Returns a function that runs the tasks of one epoch. It takes their rows over. */
  start(signal: AbortSignal): (task: WorkerTask) => Promise<Outcome[]> {
    const overdue = new AbortController();
    setMaxListeners(0, overdue.signal);
    let running = 0;
    const endThreads = () => {
      this.#hasEndedThreads ||= running > 0;
      overdue.abort();
    };
    onAbort(signal, () => running > 0 && setTimeout(endThreads, GRACE_MS).unref());
    return (task) =>
      this.#admission.add(async () => {
        signal.throwIfAborted();
        this.#pool ??= this.#startPool();
        const pool = await this.#pool;
        signal.throwIfAborted();
        const transferList = Object.values(task.rows).map(
          (rows) => ('field' in rows ? rows.values : rows).buffer as ArrayBuffer,
        );
        running++;
        return pool.run(task, { signal: overdue.signal, transferList }).finally(() => running--);
      });
  }

  async close(): Promise<void> {
    this.#hasEndedThreads = true;
    await (await this.#pool)?.destroy();
  }

  async #startPool(): Promise<Piscina> {
    const { Piscina } = await import('piscina');
    const pool = new Piscina({
      filename: new URL('../thread-entry.cjs', import.meta.url).href,
      workerData: new URL('./map-worker-thread.js', import.meta.url).href,
      minThreads: 0,
      idleTimeout: IDLE_MS,
      maxThreads: this.#threads,
      recordTiming: false,
      // A module's own timers and sockets must go on between tasks.
      atomics: 'disabled',
    });
    // This reports a thread that fails while it is idle, but also a late reply from one that was ended.
    return pool.on('error', (error) => this.#hasEndedThreads || warnOf(error));
  }
}
