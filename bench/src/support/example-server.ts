import { deepStrictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { Worker } from 'node:worker_threads';
import type { Bench } from '../harness/index.js';
import type { Probe, ProbeTask } from './health-probe.js';
import { fileOfPackage } from './package.js';

/** The unit of the times in /proc on Linux. */
const TICKS_A_SECOND = 100;

/** Starts one of the example servers on the suite's device and a free port. */
export async function startExampleServer(bench: Bench, script: string, args: readonly string[]) {
  const path = fileOfPackage(`examples/dist/${script}`);
  const server = spawn(process.execPath, [path, '--port=0', ...args], {
    env: { ...process.env, GPU_STREAMS_DEVICE: bench.device.info.id },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let url: string | undefined;
  for await (const line of createInterface(server.stdout)) {
    url = /http:\S+/.exec(line)?.[0];
    if (url) break;
  }
  if (!url) throw new Error(`${script} did not start`);
  server.stdout.resume();

  return {
    url,
    /** The CPU time of all its threads so far. */
    async cpuSeconds(): Promise<number> {
      const fields =
        (await readFile(`/proc/${server.pid}/stat`, 'latin1')).split(') ').at(-1)?.split(' ') ?? [];
      return (Number(fields[11]) + Number(fields[12])) / TICKS_A_SECOND;
    },
    /** Throws unless it shuts down cleanly. */
    async stop(): Promise<void> {
      server.kill('SIGTERM');
      deepStrictEqual(await once(server, 'exit'), [0, null]);
    },
  };
}

/** Starts the worker of health-probe.ts, and gives a function that has it time a server's health route. */
export async function startHealthProbe() {
  const worker = new Worker(new URL('./health-probe.js', import.meta.url));
  await once(worker, 'message');
  return async (task: ProbeTask): Promise<Probe[]> => {
    worker.postMessage(task);
    return (await once(worker, 'message'))[0];
  };
}
