// A worker that times the search server's health route. On its own thread, the clients' load cannot delay it.
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import { callJson } from './http-client.js';

/** What the probe is told. */
export interface ProbeTask {
  url: string;
  seconds: number;
}

/** One call of the route: how long it took, and whether batches were waiting for a stream. */
export interface Probe {
  ms: number;
  saturated: boolean;
}

const { url, seconds }: ProbeTask = workerData;
const probes: Probe[] = [];
// The first half lets the server's JavaScript be optimised.
const begin = performance.now() + seconds * 1000;
while (performance.now() < begin + seconds * 1000) {
  const start = performance.now();
  const { queued } = await callJson<{ queued: number }>(`${url}/health`);
  if (start >= begin) probes.push({ ms: performance.now() - start, saturated: queued > 0 });
  await sleep(2);
}
parentPort?.postMessage(probes);
