import type { Piscina } from 'piscina';
import { clearTimeout, onAbort, setTimeout } from '#support';
import type { Task } from './task.js';

/** A thread waits this long for another task, as from the next table, before it gives its memory back. */
const IDLE_MS = 2000;

/** How long a task has to stop by itself. A thread that is ended while it loads modules leaks their descriptors. */
const GRACE_MS = 1000;

/** Each pool has one thread, so that a task can be ended by itself and that can be awaited. */
const idle: Piscina[] = [];

/** Runs a task in a worker thread. It settles only once that has stopped writing. */
export async function runTask(task: Omit<Task, 'isStopped'>, signal: AbortSignal): Promise<void> {
  const pool = idle.pop() ?? (await startPool());
  let ending: Promise<void> | undefined;
  let grace: NodeJS.Timeout | undefined;
  const isStopped = new Int32Array(new SharedArrayBuffer(4));
  const forget = onAbort(signal, () => {
    Atomics.store(isStopped, 0, 1);
    grace = setTimeout(() => {
      ending = pool.destroy();
    }, GRACE_MS);
  });
  try {
    signal.throwIfAborted();
    await pool.run({ ...task, isStopped });
  } finally {
    forget();
    clearTimeout(grace);
    if (ending) await ending;
    else idle.push(pool);
  }
}

async function startPool(): Promise<Piscina> {
  const { Piscina } = await import('piscina');
  const pool = new Piscina({
    filename: new URL('../thread-entry.cjs', import.meta.url).href,
    workerData: new URL('./worker-thread.js', import.meta.url).href,
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: IDLE_MS,
    recordTiming: false,
  });
  // A task's own failure rejects it. This is a late reply from a thread that was ended.
  return pool.on('error', () => {});
}
