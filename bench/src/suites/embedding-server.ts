import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { CORE, defineSuite } from '../harness/index.js';
import type { ClientsTask, Sample } from '../support/embedding-clients.js';
import { startExampleServer, startHealthProbe } from '../support/example-server.js';
import { startCudaPeer } from '../support/floor.js';
import { FIRST_RUN_SECONDS, makeModels } from '../support/models.js';

const [TOKENS, WIDTH] = [64, 384];
const [WORKERS, CLIENTS] = [4, 64];

/** The sequences of 8 to 64 tokens that were saved beside the model. */
async function samplesOf(folder: string): Promise<Sample[]> {
  const read = async (name: string) => new Uint8Array(await readFile(join(folder, `${name}.bin`))).buffer;
  const ids = new BigInt64Array(await read('input0'));
  const mask = new BigInt64Array(await read('input1'));
  const vectors = new Float32Array(await read('eager'));
  return Array.from({ length: CLIENTS }, (_, client) => {
    const row = client % (ids.length / TOKENS);
    const tokens = [...ids.subarray(row * TOKENS, (row + 1) * TOKENS)].filter(
      (_, at) => mask[row * TOKENS + at],
    );
    return { ids: tokens.map(Number), embedding: [...vectors.subarray(row * WIDTH, (row + 1) * WIDTH)] };
  });
}

export default defineSuite({
  title: 'The example embedding server under load',
  timeoutSeconds: FIRST_RUN_SECONDS,
  async run(bench) {
    const folders = await makeModels(bench, 'cuda', 'bert');
    if (!folders) return;
    const path = join(folders.bert, 'model.pt2');
    const [probeHealth, samples, ours, python] = await Promise.all([
      startHealthProbe(),
      samplesOf(folders.bert),
      startExampleServer(bench, 'embedding-server.js', [path, `--max-length=${TOKENS}`]),
      startCudaPeer(bench, 'aiohttp', 'embedding_aiohttp.py'),
    ]);
    const seconds = bench.quick ? 0.2 : 1;
    const script = new URL('../support/embedding-clients.js', import.meta.url);
    const workers = Array.from({ length: WORKERS }, () => new Worker(script));

    const load = (url: string, cpuSeconds: () => Promise<number>) => async () => {
      const [start, cpuBefore] = [performance.now(), await cpuSeconds()];
      const ask = async (worker: Worker, index: number): Promise<number> => {
        const own = samples.filter((_, client) => client % WORKERS === index);
        worker.postMessage({ url, seconds, samples: own } satisfies ClientsTask);
        const [reply] = await once(worker, 'message');
        return typeof reply === 'number' ? reply : Promise.reject(new Error(reply));
      };
      const [probing, ...asking] = [probeHealth({ url, seconds }), ...workers.map(ask)];
      await Promise.allSettled([probing, ...asking]); // A failed round must leave no reply for the next.
      const [probes, rates] = [await probing, await Promise.all(asking)];
      return {
        rate: rates.reduce((sum, rate) => sum + rate),
        health: probes.map(({ ms }) => ms),
        CPU: (1e5 * ((await cpuSeconds()) - cpuBefore)) / (performance.now() - start),
      };
    };
    const aiohttp = async (threaded: number) => {
      let url: string | undefined;
      await bench.attempt('Starting aiohttp', async () => {
        url = await python?.call<string>('start', path, threaded);
      });
      return python && url ? load(url, () => python.call('cpu_seconds')) : undefined;
    };

    const [onThreads, onLoop] = ['aiohttp, model on threads', 'aiohttp, model on the loop'];
    const result = await bench.compare({
      title: `MiniLM-sized BERT, ${CLIENTS} clients, 8 to ${TOKENS} tokens each`,
      metrics: { rate: 'requests/s', health: 'ms', CPU: CORE },
      rounds: 3,
      contestants: {
        'gpu-streams': load(ours.url, ours.cpuSeconds),
        [onThreads]: await aiohttp(1),
        [onLoop]: await aiohttp(0),
      },
    });
    const rate = (who: string) => result(who, 'rate').median;
    bench.target(
      'Requests a second, over the better aiohttp',
      rate('gpu-streams') / Math.max(rate(onThreads), rate(onLoop)),
      {
        atLeast: 1,
      },
    );
    bench.target('Health route under that load, p99', result('gpu-streams', 'health').p99, {
      atMost: 5,
      unit: 'ms',
    });
    await ours.stop();
  },
});
