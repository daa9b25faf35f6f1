// A worker whose clients each ask an embedding server for one sequence's vector, over and over.
import { ok } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort } from 'node:worker_threads';
import { callJson } from './http-client.js';
import { relativeError } from './models.js';

const PATIENCE_MS = 3000;

/** A sequence of token ids, and the vector that eager PyTorch gives for it. */
export interface Sample {
  ids: number[];
  embedding: number[];
}

/** A message to the worker, which runs a client for each sample, and posts how many answers came in a second, or what went wrong. */
export interface ClientsTask {
  url: string;
  samples: Sample[];
  seconds: number;
}

async function countAnswers(url: string, { ids, embedding }: Sample, end: number): Promise<number> {
  const body = JSON.stringify({ ids });
  for (let answers = 0; ; answers++) {
    const reply = await callJson<Pick<Sample, 'embedding'>>(`${url}/embed`, body);
    ok(relativeError(reply.embedding, embedding) < 0.02, 'a vector differs from that of eager PyTorch');
    if (performance.now() > end) return answers;
  }
}

parentPort?.on('message', async ({ url, samples, seconds }: ClientsTask) => {
  const end = performance.now() + seconds * 1000;
  const rate = Promise.all(samples.map((sample) => countAnswers(url, sample, end))).then(
    (counts) => counts.reduce((sum, count) => sum + count) / seconds,
  );
  const late = sleep(1000 * seconds + PATIENCE_MS, 'the server stopped answering');
  parentPort?.postMessage(await Promise.race([rate.catch(String), late]));
});
