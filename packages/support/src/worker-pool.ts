import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { Piscina } from 'piscina';
import { onAbort } from './abort.js';
import { clearTimeout, now, setTimeout, sleep } from './clock.js';
import { type LimitFunction, limitConcurrency } from './concurrency.js';
import { whenDropped } from './dropped.js';
import { closedError, GpuError } from './errors.js';
import { warnOf } from './warnings.js';

/** The places in the memory that a thread shares with its pool. */
const [IS_IMPORTING, IS_ENDING] = [0, 1];
/** An import that takes longer than this is stuck in a module's own code, and so has no file half read. */
const MAX_IMPORT_MS = 5000;

export interface WorkerPoolOptions {
  /** The most tasks that run at a time. */
  threads: number;
  /** A thread ends after this long without work. With `Infinity` it keeps its module's state until the pool closes. */
  idleMs: number;
  /** How long a task has to stop by itself once its signal has aborted. Its thread is then ended. */
  graceMs?: number;
}

export interface TaskOptions {
  signal?: AbortSignal | undefined;
  /** Memory that the task takes over. */
  transferList?: ArrayBuffer[];
  /** The URLs of other modules that the task is going to import. */
  imports?: readonly string[];
  /** Gets what the task gives to the function that is its second argument, all before the task's own result. */
  onMessage?(message: never): void;
}

/** A Piscina of one thread, so that a task can be ended by itself, and that can be awaited. */
class Thread {
  readonly piscina: Piscina;
  readonly #flags = new Int32Array(new SharedArrayBuffer(8));
  ending: Promise<void> | undefined;

  constructor(Pool: typeof Piscina, module: URL, idleMs: number) {
    this.piscina = new Pool({
      filename: new URL('./worker-entry.cjs', import.meta.url).href,
      workerData: { module: module.href, flags: this.#flags },
      minThreads: 0,
      maxThreads: 1,
      idleTimeout: idleMs,
      recordTiming: false,
      // A module's own timers and sockets must go on between tasks.
      atomics: 'disabled',
    });
    // This reports a thread that fails while it is idle, but also a late reply from one that was ended.
    this.piscina.on('error', (error) => this.ending ?? warnOf(error));
  }

  end(): Promise<void> {
    this.ending ??= this.#end();
    return this.ending;
  }

  /** Node leaks the descriptors of the files that a thread is importing as it is ended. */
  async #end(): Promise<void> {
    Atomics.store(this.#flags, IS_ENDING, 1);
    const deadline = now() + MAX_IMPORT_MS;
    while (Atomics.load(this.#flags, IS_IMPORTING) && now() < deadline) await sleep(5);
    await this.piscina.destroy();
  }
}

function drain(port: MessagePort, onMessage: TaskOptions['onMessage']): void {
  for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port))
    onMessage?.(next.message as never);
  port.close();
}

async function endAll(threads: Set<Thread>): Promise<void> {
  await Promise.all(Array.from(threads, (thread) => thread.end()));
}

/** Runs the default export of a module in worker threads. They start when needed, and idle ones let the process exit. */
export class WorkerPool<Task, Result> implements AsyncDisposable {
  readonly #module: URL;
  readonly #options: WorkerPoolOptions;
  readonly #inTurn: LimitFunction;
  readonly #threads = new Set<Thread>();
  readonly #idle: Thread[] = [];
  #isClosed = false;

  constructor(module: URL, options: WorkerPoolOptions) {
    this.#module = module;
    this.#options = options;
    this.#inTurn = limitConcurrency(options.threads);
    whenDropped(this, endAll.bind(undefined, this.#threads));
  }

  /** Settles only once the task has stopped, also after an abort. A task that has not started by then never does. */
  run(task: Task, { signal, transferList = [], imports = [], onMessage }: TaskOptions = {}): Promise<Result> {
    return this.#inTurn(async () => {
      const { Piscina } = await import('piscina');
      signal?.throwIfAborted();
      if (this.#isClosed) throw closedError('pool of threads');
      const thread = this.#idle.pop() ?? new Thread(Piscina, this.#module, this.#options.idleMs);
      this.#threads.add(thread);
      let grace: NodeJS.Timeout | undefined;
      const endSoon = () => {
        grace = setTimeout(() => void thread.end(), this.#options.graceMs ?? 0);
      };
      const stopListening = signal && onAbort(signal, endSoon);
      const channel = onMessage && new MessageChannel();
      channel?.port1.on('message', onMessage as () => void);
      const port = channel?.port2;
      try {
        return await thread.piscina.run(
          { task, imports, port },
          { transferList: port ? [...transferList, port] : transferList },
        );
      } catch (error) {
        if (signal?.aborted) throw signal.reason;
        const copy = error as GpuError | undefined;
        throw copy?.name === 'GpuError' ? new GpuError(copy.code, copy.reason, copy) : error;
      } finally {
        stopListening?.();
        clearTimeout(grace);
        if (channel) drain(channel.port1, onMessage);
        if (!thread.ending) this.#idle.push(thread);
        else await thread.ending.then(() => this.#threads.delete(thread));
      }
    });
  }

  /** Ends the threads, whatever they are doing. */
  [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
    return endAll(this.#threads);
  }
}
