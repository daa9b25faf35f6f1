import { onAbort } from '#support';
import { WorkerPool } from '#worker-pool';
import type { Task } from './task.js';

/** A thread waits a little for another task, as from the next table, before it gives its memory back. */
const THREADS = { threads: Infinity, idleMs: 2000, graceMs: 1000 };

/** Made on first use, since a CommonJS bundle has no `import.meta.url`. */
let pool: WorkerPool<Task, void> | undefined;

/** Runs a task in a worker thread. It settles only once that has stopped writing. */
export async function runTask(task: Omit<Task, 'isStopped'>, signal: AbortSignal): Promise<void> {
  pool ??= new WorkerPool(new URL('./worker-thread.js', import.meta.url), THREADS);
  const isStopped = new Int32Array(new SharedArrayBuffer(4));
  const stopListening = onAbort(signal, () => Atomics.store(isStopped, 0, 1));
  await pool.run({ ...task, isStopped }, { signal }).finally(stopListening);
}
