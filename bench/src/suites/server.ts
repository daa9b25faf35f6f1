import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { Worker } from 'node:worker_threads';
import { CORE, defineSuite } from '../harness/index.js';
import type { Probe, ProbeTask } from '../support/health-probe.js';
import { callJson } from '../support/http-client.js';
import { fileOfPackage } from '../support/package.js';

const EXAMPLE = fileOfPackage('examples/dist/search-server.js');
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

async function startProbe() {
  const worker = new Worker(new URL('../support/health-probe.js', import.meta.url));
  await once(worker, 'message');
  return async (task: ProbeTask): Promise<Probe[]> => {
    worker.postMessage(task);
    return (await once(worker, 'message'))[0];
  };
}

/** The CPU time of all the threads of a process. Linux counts it in hundredths of a second. */
function cpuSecondsOf(pid: number | undefined): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'latin1')
    .replace(/.*\) /s, '')
    .split(' ')
    .slice(11);
  return (Number(user) + Number(system)) / 100;
}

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
  title: 'The example search server, under load from its first request on',
  async run(bench) {
    if (!bench.wants('Health route')) return;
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
    const [url, probeHealth] = await Promise.all([urlPrintedOn(server.stdout), startProbe()]);
    server.stdout.resume();
    const latencies = (probes: Probe[]) => probes.map(({ ms }) => ms);

    const cpuBefore = cpuSecondsOf(server.pid);
    let loaded = true;
    const start = performance.now();
    const [probes, ...searches] = await Promise.all([
      probeHealth({ url, seconds }).finally(() => {
        loaded = false;
      }),
      ...Array.from({ length: CLIENTS }, () => searchWhile(url, () => loaded)),
    ]);
    const taken = (performance.now() - start) / 1000;
    const rate = searches.reduce((sum, count) => sum + count) / taken;

    bench.record(`Top ${K} of ${rows} vectors, ${CLIENTS} clients`, 'searches/s', rate);
    bench.record("The server's CPU meanwhile", CORE, (100 * (cpuSecondsOf(server.pid) - cpuBefore)) / taken);
    const { p99, max } = bench.record('Health route, device saturated', 'ms', latencies(probes));
    bench.record('Health route, the slowest call meanwhile', 'ms', max);
    bench.record(
      'Health route, idle afterwards',
      'ms',
      latencies(await probeHealth({ url, seconds: seconds / 8 })),
    );
    const saturated = (100 * probes.filter((probe) => probe.saturated).length) / probes.length;
    bench.target('Health checks that found batches waiting for the device', saturated, {
      atLeast: 95,
      unit: '%',
    });
    bench.target('Health route of a fresh server with the device saturated, p99', p99, {
      atMost: 5,
      unit: 'ms',
    });

    server.kill('SIGTERM');
    deepStrictEqual(await once(server, 'exit'), [0, null]);
  },
});
