import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Device, DeviceBuffer } from 'gpu-streams';
import { type Batch, DataLoader, openDataset } from 'gpu-streams/data';
import {
  type Bench,
  CORE,
  defineSuite,
  type Peer,
  startCpuMeter,
  timeEach,
  withCpu,
} from '../harness/index.js';
import { MIB } from '../support/data.js';
import { feedSlowConsumer } from './loader-consumer.js';
import { createRandomFile, type RandomFile } from './loader-file.js';

const SHAPES = [
  { title: '147 KiB rows, batch 256', rowBytes: 147 * 1024, batchSize: 256, overRing: 0.95, overCopy: 10 },
  { title: '3 KiB rows, batch 512', rowBytes: 3 * 1024, batchSize: 512, overRing: 2, overCopy: undefined },
];

const DEFAULT = 'gpu-streams';
const SPLIT = 'gpu-streams, after split';
const STAGED = "gpu-streams, cache: 'none'";
const PINNED = "gpu-streams, cache: 'pinned'";
const ON_DEVICE = "gpu-streams, cache: 'device'";
const RING = 'PyTorch, pinned ring by hand';
const COPY = 'page-locked copy';

const METRICS = { rate: 'GB/s', CPU: CORE };

/** Every contestant runs whole epochs until a round has lasted this long. */
const ROUND_SECONDS = 0.25;

/** How long the default route is given to compile its kernel and lock its file, before the rounds. */
const SETTLING_SECONDS = 5;

type RowBatch = Batch<{ rows: DeviceBuffer<'u8'> }>;
type RowLoader = AsyncIterable<RowBatch> & Pick<DataLoader, 'length' | 'stats'>;

/** `check` is given the last batch of each round. */
function epochs(
  loader: RowLoader,
  device: Device,
  check: (rows: Uint8Array, batch: RowBatch) => Promise<void>,
) {
  return async () => {
    let last: RowBatch | undefined;
    let bytes = 0;
    const cpuSinceStart = startCpuMeter();
    const start = performance.now();
    while (performance.now() - start < ROUND_SECONDS * 1000) {
      last?.release();
      for await (const batch of loader) {
        bytes += batch.data.rows.byteLength;
        if (batch.index + 1 === loader.length) last = batch.retain();
      }
    }
    await device.synchronize();
    const samples = { rate: bytes / (performance.now() - start) / 1e6, CPU: cpuSinceStart() };
    using checked = last;
    if (checked) await check(await device.defaultStream.read(checked.data.rows), checked);
    return samples;
  };
}

function pageLockedCopy(device: Device, bytes: number) {
  return async () => {
    using from = await device.allocShared('u8', bytes);
    using to = await device.allocAsync('u8', bytes);
    return await withCpu(async () => {
      const times = await timeEach(4, () => device.defaultStream.copy(to, from));
      return { rate: times.map((time) => bytes / time / 1000) };
    });
  };
}

/** Takes the first batch, and waits until the loader reads in place. Gives the milliseconds until each. */
async function settle(loader: RowLoader, device: Device): Promise<{ first: number; inPlace: number }> {
  const start = performance.now();
  let first = 0;
  for await (const _ of loader) {
    first = performance.now() - start;
    break;
  }
  const end = start + (device.info.backend === 'cuda' ? SETTLING_SECONDS * 1000 : 0);
  while (loader.stats().route !== 'in-place' && performance.now() < end) await sleep(5);
  return { first, inPlace: loader.stats().route === 'in-place' ? performance.now() - start : Number.NaN };
}

/** The best rate of PyTorch's DataLoader. Its epochs take seconds, so it has one round. */
async function bestDataLoader(bench: Bench, title: string, torch: Peer | undefined): Promise<number> {
  const workerCounts = new Set([0, 4, 8, 14].map((count) => Math.min(count, availableParallelism())));
  const contestants = Object.fromEntries(
    [...workerCounts].map((count) => [
      `${count} workers`,
      torch?.round<'rate' | 'CPU'>('data_loader', count, ROUND_SECONDS),
    ]),
  );
  const result = await bench.compare({
    title: `${title}, PyTorch's DataLoader`,
    metrics: METRICS,
    rounds: 1,
    contestants,
  });
  return Math.max(
    0,
    ...Object.keys(contestants)
      .map((name) => result(name, 'rate').median)
      .filter(Number.isFinite),
  );
}

async function race(bench: Bench, file: RandomFile, torch: Peer | undefined, shape: (typeof SHAPES)[number]) {
  const { device } = bench;
  const { title, rowBytes, batchSize, overRing, overCopy } = shape;
  await using dataset = await openDataset({
    rows: { path: file.path, dtype: 'u8', window: rowBytes, offset: 0 },
  });
  // A view's indices are its own, so the same split of the row numbers tells which rows of the file it has.
  await using numbers = await openDataset({
    row: { data: new Uint32Array(dataset.length).map((_, i) => i) },
  });
  const [training] = dataset.split([0.9, 0.1]);
  const [trainingRows] = numbers.split([0.9, 0.1]);
  const check = (rows: Uint8Array, { indices }: RowBatch) => file.check(rows, indices);
  const checkSplit = async (rows: Uint8Array, { indices }: RowBatch) =>
    file.check(
      rows,
      await Promise.all(indices.map(async (index) => Number((await trainingRows.get(index)).row))),
    );

  const options = { device, batchSize, shuffle: true, lastBatch: 'drop' } as const;
  await using byDefault = new DataLoader(dataset, options);
  await using split = new DataLoader(training, options);
  await using staged = new DataLoader(dataset, { ...options, cache: 'none' });
  await using pinned = new DataLoader(dataset, { ...options, cache: 'pinned' });
  await using onDevice = new DataLoader(dataset, { ...options, cache: 'device' });
  const { first, inPlace } = await settle(byDefault, device);
  await settle(split, device);
  bench.record(`${title}: time to the first batch`, 'ms', first);
  if (Number.isFinite(inPlace)) bench.record(`${title}: time until rows are read in place`, 'ms', inPlace);
  await torch?.call('select', rowBytes, batchSize);

  const result = await bench.compare({
    title,
    metrics: METRICS,
    rounds: 3,
    contestants: {
      [DEFAULT]: epochs(byDefault, device, check),
      [SPLIT]: epochs(split, device, checkSplit),
      [STAGED]: epochs(staged, device, check),
      [PINNED]: epochs(pinned, device, check),
      [ON_DEVICE]: epochs(onDevice, device, check),
      [COPY]: pageLockedCopy(device, (bench.quick ? 16 : 256) * MIB),
      [RING]: torch?.round('pinned_ring', ROUND_SECONDS),
    },
  });
  const rate = (name: string) => result(name, 'rate').median;
  for (const [name, label] of [
    [DEFAULT, 'default options'],
    [SPLIT, 'after split'],
  ] as const) {
    bench.target(`${title}, ${label}: rate over a page-locked copy`, rate(name) / rate(COPY), {
      atLeast: 0.9,
    });
    bench.target(`${title}, ${label}: CPU`, result(name, 'CPU').median, { atMost: 50, unit: CORE });
  }
  bench.target(`${title}, cache: 'none': rate over PyTorch's pinned ring`, rate(STAGED) / rate(RING), {
    atLeast: overRing,
  });
  bench.target(`${title}: pinned cache over a page-locked copy`, rate(PINNED) / rate(COPY), { atLeast: 0.7 });
  if (overCopy)
    bench.target(`${title}: device cache over a page-locked copy`, rate(ON_DEVICE) / rate(COPY), {
      atLeast: overCopy,
    });
  const shares = Object.entries(staged.stats().shares).map(
    ([stage, share]) => `${stage} ${(100 * share).toFixed(0)}%`,
  );
  bench.note(
    `${title}: the default route was ${byDefault.stats().route}. With cache: 'none', batches waited for: ${shares.join(', ')}`,
  );

  // Three times as slow as loading, and long enough that the gap between two launches is not what is measured.
  const kernelMs = Math.max(1, (3 * rowBytes * batchSize) / rate(DEFAULT) / 1e6);
  if (kernelMs > 0) await bench.attempt(title, () => feedSlowConsumer(bench, title, byDefault, kernelMs));
  const best = await bestDataLoader(bench, title, torch);
  bench.target(`${title}: rate over the best PyTorch DataLoader`, rate(DEFAULT) / best, { atLeast: 8 });
}

export default defineSuite({
  title: 'Shuffled batches from a file in the page cache, delivered to the device',
  timeoutSeconds: 180,
  async run(bench) {
    await using file = await createRandomFile((bench.quick ? 128 : 2048) * MIB);
    const onCuda = bench.device.info.backend === 'cuda';
    if (!onCuda) bench.absent('PyTorch', 'it delivers only to CUDA devices');
    const torch = onCuda ? await bench.python('PyTorch', 'loader.py', { args: [file.path] }) : undefined;
    for (const shape of SHAPES) if (bench.wants(shape.title)) await race(bench, file, torch, shape);
  },
});
