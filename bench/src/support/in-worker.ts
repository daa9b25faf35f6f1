import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

/** Runs a script of this folder in a worker until it ends, and gives the message that it posted. */
export async function inWorker<Task, Result>(script: string, workerData: Task): Promise<Result> {
  const worker = new Worker(new URL(script, import.meta.url), { workerData });
  const [[result]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')]);
  return result;
}
