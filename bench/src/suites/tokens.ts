import { deepStrictEqual, strictEqual } from 'node:assert';
import { availableParallelism } from 'node:os';
import type { Device, DeviceBuffer } from 'gpu-streams';
import {
  type Batch,
  bucketByLength,
  DataLoader,
  type Dataset,
  type ListField,
  openTable,
} from 'gpu-streams/data';
import { type Bench, CORE, defineSuite, longestHold, type Peer, withCpu } from '../harness/index.js';
import { createTokenFile, type TokenFile } from './tokens-file.js';

type Tokens = { tokens: ListField<'i32'> };
type TokenBatch = Batch<{ tokens: DeviceBuffer<'i32'> }>;

const METRICS = { rate: 'M tokens/s', CPU: CORE };
const OURS = 'gpu-streams';

/** The two ways in which the peer uses PyTorch's DataLoader, and the numbers of workers that each is tried with. */
const PEERS = [
  { kind: 'padded', name: 'DataLoader', workers: [0, 4, 14] },
  { kind: 'tuned', name: 'DataLoader tuned by hand', workers: [0, 6] },
];

const MAX_TOKENS = 65_536;
const WINDOW = 2048;

/** Every contestant takes batches until a round has lasted this long. */
const ROUND_SECONDS = 0.25;

/** What a loader has made between two rounds is not counted. */
const MOST_PREFETCHED = 255;

async function* endlessly<T>(loader: AsyncIterable<T>): AsyncGenerator<T, never> {
  for (;;) yield* loader;
}

/** Rounds that go on through the loader's epochs. Padding is not counted, and `check` gets each round's last batch. */
function rounds(
  loader: AsyncIterable<TokenBatch>,
  device: Device,
  check: (batch: TokenBatch) => Promise<void>,
) {
  const batches = endlessly(loader);
  return async () => {
    let batch = (await batches.next()).value;
    for (let ahead = 0; ahead < MOST_PREFETCHED; ahead++) batch = (await batches.next()).value;
    const samples = await withCpu(async () => {
      let tokens = 0;
      const start = performance.now();
      while (performance.now() - start < ROUND_SECONDS * 1000) {
        batch = (await batches.next()).value;
        const lengths = batch.lengths.tokens;
        if (!lengths) tokens += batch.data.tokens.length;
        else for (let row = 0; row < lengths.length; row++) tokens += lengths[row] as number;
      }
      await device.synchronize();
      return { rate: tokens / (performance.now() - start) / 1000 };
    });
    await check(batch);
    return samples;
  };
}

function checkerOf(file: TokenFile, { defaultStream: stream }: Device) {
  return async ({ data, deviceLengths, indices }: TokenBatch) =>
    file.check(
      await stream.read(data.tokens),
      await stream.read(deviceLengths.tokens as DeviceBuffer<'i32'>),
      indices,
    );
}

async function racePadding(
  bench: Bench,
  file: TokenFile,
  table: Dataset<Tokens>,
  torch: Peer | undefined,
  batchSize: number,
) {
  const { device } = bench;
  const title = `Padded batches of ${batchSize}`;
  if (!bench.wants(title)) return;
  await using loader = new DataLoader(table, { device, batchSize, shuffle: true, lastBatch: 'drop' });
  await torch?.call('select', batchSize);
  const peers = PEERS.flatMap(({ kind, name, workers }) =>
    workers.map((wanted) => {
      const count = Math.min(wanted, availableParallelism());
      const round = torch?.round<'rate' | 'CPU'>('data_loader', kind, count, ROUND_SECONDS);
      return { name, label: `PyTorch's ${name}, ${count} workers`, round };
    }),
  );
  const contestants = {
    [OURS]: rounds(loader, device, checkerOf(file, device)),
    ...Object.fromEntries(peers.map(({ label, round }) => [label, round])),
  };
  const result = await bench.compare({ title, metrics: METRICS, rounds: 3, contestants });
  for (const { name } of PEERS) {
    const rates = peers.filter((peer) => peer.name === name).map(({ label }) => result(label, 'rate').median);
    const best = Math.max(0, ...rates.filter(Number.isFinite));
    bench.target(`${title}: rate over the best ${name}`, result(OURS, 'rate').median / best, { atLeast: 10 });
  }
}

async function measureLessPadding(bench: Bench, file: TokenFile, table: Dataset<Tokens>) {
  const { device } = bench;
  const batchSampler = bucketByLength(table, 'tokens', { maxTokens: MAX_TOKENS });
  await using bucketed = new DataLoader(table, { device, batchSampler });
  const windows = table.pack('tokens', { length: WINDOW });
  await using packed = new DataLoader(windows, { device, batchSize: MAX_TOKENS / WINDOW, shuffle: true });
  const checkWindows = async ({ data, indices }: TokenBatch) => {
    const expected = indices.flatMap((index) => [
      ...file.tokens.subarray(index * WINDOW, (index + 1) * WINDOW),
    ]);
    deepStrictEqual(
      await device.defaultStream.read(data.tokens),
      Int32Array.from(expected),
      'wrong windows arrived',
    );
  };
  await bench.compare({
    title: `Batches of up to ${MAX_TOKENS} tokens`,
    metrics: METRICS,
    rounds: 3,
    contestants: {
      bucketByLength: rounds(bucketed, device, checkerOf(file, device)),
      pack: rounds(packed, device, checkWindows),
    },
  });
}

/** What planning costs at a size at which any work for each row shows. */
async function measureManyRows(bench: Bench, rows: number) {
  const title = `${rows.toLocaleString('en')} rows`;
  if (!bench.wants(title)) return;
  await using file = await createTokenFile(rows, 3, 64);
  await using table = await openTable<Tokens>(file.path);
  const [shuffled] = table.split([1]);
  for (const [name, dataset] of [
    ['in order', table],
    ['shuffled', shuffled],
  ] as const) {
    const start = performance.now();
    const { length } = dataset.pack('tokens', { length: WINDOW });
    bench.record(`${title}: the call of pack, ${name}`, 'ms', performance.now() - start);
    strictEqual(length, Math.floor(file.tokens.length / WINDOW));
  }
  globalThis.gc?.(); // The garbage of making the file is not the sampler's.
  let samples = 0;
  const start = performance.now();
  const hold = await longestHold(async () => {
    for await (const indices of bucketByLength(table, 'tokens', { maxTokens: 1024 })(0)) {
      if (samples === 0)
        bench.record(`${title}: bucketByLength's first batch`, 'ms', performance.now() - start);
      samples += indices.length;
    }
  });
  strictEqual(samples, rows);
  bench.record(`${title}: an epoch of bucketByLength`, 'ms', performance.now() - start);
  bench.target(`${title}: event loop held by bucketByLength`, hold, { atMost: 5, unit: 'ms' });
}

export default defineSuite({
  title: 'Shuffled batches of token lists from an Arrow file in the page cache, delivered to the device',
  async run(bench) {
    await using file = await createTokenFile(bench.quick ? 2 ** 13 : 2 ** 18, 180, 1024);
    await using table = await openTable<Tokens>(file.path);
    const place = bench.device.info.backend === 'cuda' ? 'cuda' : 'cpu';
    const torch = await bench.python('PyTorch', 'token_lists.py', { args: [file.path, place] });
    for (const batchSize of [32, 256]) await racePadding(bench, file, table, torch, batchSize);
    await torch?.call('select', 0);
    await measureLessPadding(bench, file, table);
    await measureManyRows(bench, bench.quick ? 100_000 : 10_000_000);
  },
});
