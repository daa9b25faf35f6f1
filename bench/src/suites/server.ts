import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { CORE, defineSuite } from '../harness/index.js';
import { startExampleServer, startHealthProbe } from '../support/example-server.js';
import type { Probe } from '../support/health-probe.js';
import { callJson } from '../support/http-client.js';

const DIMENSIONS = 8;
const CLIENTS = 96;
const K = 100;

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
    const { kind } = bench.device.info;
    // So many that the device, and not the server's JavaScript, limits the rate.
    const rows = kind === 'gpu' && !bench.quick ? 16_000_000 : 20_000;
    const seconds = bench.quick ? 0.5 : 4;
    const [server, probeHealth] = await Promise.all([
      startExampleServer(bench, 'search-server.js', [`--rows=${rows}`, `--dimensions=${DIMENSIONS}`]),
      startHealthProbe(),
    ]);
    const { url } = server;
    const latencies = (probes: Probe[]) => probes.map(({ ms }) => ms);

    const cpuBefore = await server.cpuSeconds();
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
    bench.record(
      "The server's CPU meanwhile",
      CORE,
      (100 * ((await server.cpuSeconds()) - cpuBefore)) / taken,
    );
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

    await server.stop();
  },
});
