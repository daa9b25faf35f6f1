// A worker that times a server's health route. On its own thread, the clients' load cannot delay it.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort } from 'node:worker_threads';
import { callJson } from './http-client.js';

/** A message to the probe, which answers each with the milliseconds of its calls. It first says, unasked, that it is ready. */
export interface ProbeTask {
  url: string;
  seconds: number;
}

/** Optimises this thread's HTTP client on a server of its own, which leaves the measured one cold. */
async function warmUp(): Promise<void> {
  const server = createServer((_, response) => response.end('{}')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  for (let call = 0; call < 1000; call++) await callJson(`http://127.0.0.1:${port}`);
  server.close();
}

await warmUp();
parentPort?.on('message', async ({ url, seconds }: ProbeTask) => {
  const probes: number[] = [];
  for (const end = performance.now() + seconds * 1000; performance.now() < end; await sleep(2)) {
    const start = performance.now();
    await callJson(`${url}/health`);
    probes.push(performance.now() - start);
  }
  parentPort?.postMessage(probes);
});
parentPort?.postMessage('ready');
