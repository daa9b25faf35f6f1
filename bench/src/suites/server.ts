import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { defineSuite } from '../harness/index.js';
import type { Probe, ProbeTask } from '../support/health-probe.js';
import { callJson } from '../support/http-client.js';
import { inWorker } from '../support/in-worker.js';

const EXAMPLE = fileURLToPath(new URL('../../../examples/dist/search-server.js', import.meta.url));
const DIMENSIONS = 8;
const CLIENTS = 96;
const K = 100;

async function urlPrintedOn(output: Readable): Promise<string> {
  for await (const line of createInterface(output)) {
    const url = /http:\S+/.exec(line)?.[0];
    if (url) return url;
  }
  throw new Error('the search server did not start');
}

const probeHealth = (task: ProbeTask) => inWorker<ProbeTask, Probe[]>('health-probe.js', task);

/** Repeats one search while `goOn` says so, and gives how often. Whatever batch it lands in, the scores must agree. */
async function searchWhile(url: string, goOn: () => boolean): Promise<number> {
  const body = JSON.stringify({
    vector: Array.from({ length: DIMENSIONS }, () => Math.random() - 0.5),
    k: K,
  });
  const search = async () => (await callJson<{ scores: number[] }>(`${url}/search`, body)).scores;
  const expected = await search();
  strictEqual(expected.length, K);
  ok(expected.every((score, rank) => score > 0 && score <= (expected[rank - 1] ?? 1.001)));
  let searches = 1;
  for (; goOn(); searches++) deepStrictEqual(await search(), expected);
  return searches;
}

export default defineSuite({
  title: 'The example search server under load',
  async run(bench) {
    const { id, kind } = bench.device.info;
    // So many that the device, and not the server's JavaScript, limits the rate.
    const rows = kind === 'gpu' && !bench.quick ? 16_000_000 : 20_000;
    const seconds = bench.quick ? 0.5 : 4;
    const server = spawn(
      process.execPath,
      [EXAMPLE, '--port=0', `--rows=${rows}`, `--dimensions=${DIMENSIONS}`],
      {
        env: { ...process.env, GPU_STREAMS_DEVICE: id },
        stdio: ['ignore', 'pipe', 'inherit'],
      },
    );
    const url = await urlPrintedOn(server.stdout);
    server.stdout.resume();
    const latencies = (probes: Probe[]) => probes.map(({ ms }) => ms);
    bench.record('Health route, idle', 'ms', latencies(await probeHealth({ url, seconds: seconds / 8 })));

    await Promise.all(Array.from({ length: CLIENTS }, () => searchWhile(url, () => false)));
    let loaded = true;
    const start = performance.now();
    const [probes, ...searches] = await Promise.all([
      probeHealth({ url, seconds }).finally(() => {
        loaded = false;
      }),
      ...Array.from({ length: CLIENTS }, () => searchWhile(url, () => loaded)),
    ]);
    const rate = (1000 * searches.reduce((sum, count) => sum + count)) / (performance.now() - start);

    bench.record(`Top ${K} of ${rows} vectors, ${CLIENTS} clients`, 'searches/s', rate);
    const { p99 } = bench.record('Health route, device saturated', 'ms', latencies(probes));
    const saturated = (100 * probes.filter((probe) => probe.saturated).length) / probes.length;
    bench.target('Health checks that found batches waiting for the device', saturated, {
      atLeast: 95,
      unit: '%',
    });
    bench.target('Health route with the device saturated, p99', p99, { atMost: 5, unit: 'ms' });

    server.kill('SIGTERM');
    deepStrictEqual(await once(server, 'exit'), [0, null]);
  },
});
