import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { type Bench, defineSuite } from '../harness/index.js';
import { loadBareNetwork } from '../support/bare-network.js';
import type { LoadTask } from '../support/http-load.js';
import { peerScript } from '../support/infer.js';
import { fileOfPackage } from '../support/package.js';
import { MANUALS, MINILM, readParagraphs } from '../support/paragraphs.js';
import { startHealthProbe, startServer } from '../support/servers.js';

const WORKERS = 4;
const [OURS, CANNED, PYTHON] = ['gpu-streams serve', 'Fastify, a canned answer', 'aiohttp, batching'];

/** Serves the graph that we write, so it is saved for it first. */
async function startPython(bench: Bench, texts: string[]): Promise<string | undefined> {
  const folder = await mkdtemp(join(tmpdir(), 'gpu-streams-bench-'));
  await using _ = { [Symbol.asyncDispose]: () => rm(folder, { recursive: true }) };
  await (await loadBareNetwork(bench.device, MINILM, texts.slice(0, 64))).save(folder);
  await writeFile(join(folder, 'texts.json'), '[]');
  return await (await bench.python('aiohttp', 'serve_aiohttp.py', { args: [folder] }))?.call<string>('start');
}

export default defineSuite({
  title: 'The serve command with all-MiniLM-L6-v2, on real paragraphs',
  timeoutSeconds: 300,
  async run(bench) {
    const isCuda = bench.device.info.backend === 'cuda';
    const texts = await readParagraphs();
    if (texts.length < 20_000)
      return bench.absent('The paragraphs', `there are ${texts.length}. Install ${MANUALS}`);
    const starting = isCuda ? startPython(bench, texts) : undefined;
    using ours = await startServer([
      fileOfPackage('packages/cli/bin.js'),
      'serve',
      MINILM,
      '--port=0',
      '--truncate',
      `--device=${bench.device.info.id}`,
    ]);
    using canned = await startServer([peerScript('canned_server.js')]);
    const [python, probeHealth] = await Promise.all([starting, startHealthProbe()]);
    const workers = Array.from(
      { length: WORKERS },
      (_, i) =>
        new Worker(new URL('../support/http-load.js', import.meta.url), {
          workerData: texts.filter((_, at) => at % WORKERS === i),
        }),
    );
    const seconds = bench.quick ? 0.2 : 1;

    const load = (url: string | undefined, connections: number, textsEach: number) =>
      url === undefined
        ? undefined
        : async () => {
            const used = workers.slice(0, connections);
            const ask = async (worker: Worker): Promise<number[]> => {
              worker.postMessage({
                url,
                connections: connections / used.length,
                textsEach,
                seconds,
              } satisfies LoadTask);
              const [reply] = await once(worker, 'message');
              return typeof reply === 'string' ? Promise.reject(new Error(reply)) : reply;
            };
            const start = performance.now();
            const [health, ...times] = await Promise.all([
              connections > 1 ? probeHealth({ url, seconds }) : [0],
              ...used.map(ask),
            ]);
            return {
              rate: (1000 * textsEach * times.flat().length) / (performance.now() - start),
              request: times.flat(),
              health,
            };
          };
    const contest = { rounds: 3, metrics: { rate: 'texts/s', request: 'ms', health: 'ms' } };

    const singles = await bench.compare({
      ...contest,
      title: 'One text a request, 256 connections',
      contestants: {
        [OURS]: load(ours.url, 256, 1),
        [CANNED]: load(canned.url, 256, 1),
        [PYTHON]: load(python, 256, 1),
      },
    });
    const batches = await bench.compare({
      ...contest,
      title: '64 texts a request, 32 connections',
      contestants: { [OURS]: load(ours.url, isCuda ? 32 : 4, 64), [PYTHON]: load(python, 32, 64) },
    });
    const lone = await bench.compare({
      ...contest,
      metrics: { request: 'ms' },
      rounds: 1,
      title: 'A lone request',
      contestants: { [OURS]: load(ours.url, 1, 1), [PYTHON]: load(python, 1, 1) },
    });
    if (!isCuda) return;
    const rateOver = (peer: string) => singles(OURS, 'rate').median / singles(peer, 'rate').median;
    bench.target('One text a request, over a canned answer', rateOver(CANNED), { atLeast: 0.7 });
    bench.target('One text a request, over aiohttp', rateOver(PYTHON), { atLeast: 2 });
    bench.target('64 texts a request', batches(OURS, 'rate').median, { atLeast: 40_000, unit: 'texts/s' });
    bench.target('A lone request, median', lone(OURS, 'request').median, { atMost: 1.5, unit: 'ms' });
    const health = Math.max(singles(OURS, 'health').p99, batches(OURS, 'health').p99);
    bench.target('/health under full load, p99', health, { atMost: 10, unit: 'ms' });
  },
});
