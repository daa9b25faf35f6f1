import { availableParallelism } from 'node:os';
import type { Device, DeviceBuffer } from 'gpu-streams';
import { type Batch, DataLoader, openDataset } from 'gpu-streams/data';
import { type Bench, defineSuite, type Peer, timeEach } from '../harness/index.js';
import { MIB } from '../support/data.js';
import { feedSlowConsumer } from './loader-consumer.js';
import { createRandomFile, type RandomFile } from './loader-file.js';

const SHAPES = [
  { title: '147 KiB rows, batch 256', rowBytes: 147 * 1024, batchSize: 256, overRing: 0.95, overCopy: 10 },
  { title: '3 KiB rows, batch 512', rowBytes: 3 * 1024, batchSize: 512, overRing: 2, overCopy: undefined },
];

const UNCACHED = 'gpu-streams';
const PINNED = 'gpu-streams, pinned cache';
const ON_DEVICE = 'gpu-streams, device cache';
const RING = 'PyTorch, pinned ring by hand';
const COPY = 'page-locked copy';

/** Every contestant runs whole epochs until a round has lasted this long. */
const ROUND_SECONDS = 0.25;

type RowBatch = Batch<{ rows: DeviceBuffer<'u8'> }>;

function epochs(
  loader: AsyncIterable<RowBatch> & { length: number | undefined },
  device: Device,
  file: RandomFile,
) {
  return async () => {
    let last: RowBatch | undefined;
    let bytes = 0;
    const start = performance.now();
    while (performance.now() - start < ROUND_SECONDS * 1000) {
      last?.release();
      for await (const batch of loader) {
        bytes += batch.data.rows.byteLength;
        if (batch.index + 1 === loader.length) last = batch.retain();
      }
    }
    await device.synchronize();
    const rate = bytes / (performance.now() - start) / 1e6;
    using checked = last;
    if (checked) await file.check(await device.defaultStream.read(checked.data.rows), checked.indices);
    return { rate };
  };
}

function pageLockedCopy(device: Device, bytes: number) {
  return async () => {
    using from = await device.allocShared('u8', bytes);
    using to = await device.allocAsync('u8', bytes);
    const times = await timeEach(4, () => device.defaultStream.copy(to, from));
    return { rate: times.map((time) => bytes / time / 1000) };
  };
}

async function race(bench: Bench, file: RandomFile, torch: Peer | undefined, shape: (typeof SHAPES)[number]) {
  const { device } = bench;
  const { title, rowBytes, batchSize, overRing, overCopy } = shape;
  await using dataset = await openDataset({ rows: { path: file.path, dtype: 'u8', window: rowBytes } });
  const options = { device, batchSize, shuffle: true, lastBatch: 'drop' } as const;
  await using uncached = new DataLoader(dataset, options);
  await using pinned = new DataLoader(dataset, { ...options, cache: 'pinned' });
  await using onDevice = new DataLoader(dataset, { ...options, cache: 'device' });
  await torch?.call('select', rowBytes, batchSize);
  const workerCounts = new Set([0, 4, 8, 14].map((count) => Math.min(count, availableParallelism())));
  const dataLoaders = [...workerCounts].map(
    (count) =>
      [
        `PyTorch DataLoader, ${count} workers`,
        torch?.round<'rate'>('data_loader', count, ROUND_SECONDS),
      ] as const,
  );

  const result = await bench.compare({
    title,
    metrics: { rate: 'GB/s' },
    rounds: 3,
    contestants: {
      [UNCACHED]: epochs(uncached, device, file),
      [PINNED]: epochs(pinned, device, file),
      [ON_DEVICE]: epochs(onDevice, device, file),
      [COPY]: pageLockedCopy(device, (bench.quick ? 16 : 256) * MIB),
      [RING]: torch?.round('pinned_ring', ROUND_SECONDS),
      ...Object.fromEntries(dataLoaders),
    },
  });
  const rate = (name: string) => result(name, 'rate').median;
  const best = Math.max(0, ...dataLoaders.map(([name]) => rate(name)).filter(Number.isFinite));
  bench.target(`${title}: rate over the best PyTorch DataLoader`, rate(UNCACHED) / best, { atLeast: 8 });
  bench.target(`${title}: rate over PyTorch's pinned ring`, rate(UNCACHED) / rate(RING), {
    atLeast: overRing,
  });
  bench.target(`${title}: pinned cache over a page-locked copy`, rate(PINNED) / rate(COPY), { atLeast: 0.7 });
  if (overCopy) {
    bench.target(`${title}: device cache over a page-locked copy`, rate(ON_DEVICE) / rate(COPY), {
      atLeast: overCopy,
    });
  }
  const shares = Object.entries(uncached.stats().shares).map(
    ([stage, share]) => `${stage} ${(100 * share).toFixed(0)}%`,
  );
  bench.note(`${title}, no cache, where prefetched batches waited: ${shares.join(', ')}`);

  // Three times as slow as loading, and long enough that the gap between two launches is not what is measured.
  const kernelMs = Math.max(1, (3 * rowBytes * batchSize) / rate(UNCACHED) / 1e6);
  if (kernelMs > 0) await bench.attempt(title, () => feedSlowConsumer(bench, title, uncached, kernelMs));
}

export default defineSuite({
  title: 'Shuffled batches from a file in the page cache, delivered to the device',
  timeoutSeconds: 180,
  async run(bench) {
    await using file = await createRandomFile((bench.quick ? 128 : 2048) * MIB);
    const onCuda = bench.device.info.backend === 'cuda';
    if (!onCuda) bench.absent('PyTorch', 'it delivers only to CUDA devices');
    const torch = onCuda ? await bench.python('PyTorch', 'loader.py', { args: [file.path] }) : undefined;
    for (const shape of SHAPES) await race(bench, file, torch, shape);
  },
});
