import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Worker } from 'node:worker_threads';
import type { ProbeTask } from './health-probe.js';

/** Starts a Node script that prints its address. */
export async function startServer(args: readonly string[]): Promise<{ url: string } & Disposable> {
  const server = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  for await (const line of createInterface(server.stdout)) {
    const url = /http:\S+/.exec(line)?.[0];
    if (url) return { url, [Symbol.dispose]: () => void server.kill() };
  }
  throw new Error(`${args[0]} did not start`);
}

/** Starts the worker of health-probe.ts, and gives a function that has it time a server's health route. */
export async function startHealthProbe() {
  const worker = new Worker(new URL('./health-probe.js', import.meta.url));
  await once(worker, 'message');
  return async (task: ProbeTask): Promise<number[]> => {
    worker.postMessage(task);
    return (await once(worker, 'message'))[0];
  };
}
