import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { DataLoader, openDataset } from 'gpu-streams/data';
import { type Bench, CORE, defineSuite, type Peer, startCpuMeter } from '../harness/index.js';
import { messageOf } from '../harness/results.js';
import { MIB } from '../support/data.js';
import { createRandomFile, type RandomFile } from './loader-file.js';

const ROW_BYTES = 2048;

/** As after the header of a .npy file, so that every other row lies in two pages. */
const OFFSET = 128;

/** An epoch is one of this many shards, so that few of its rows share a page. */
const SHARDS = 64;

/** The loader's default. */
const THREADS = Math.min(Math.max(availableParallelism() - 2, 1), 16);

type Metric = 'rate' | 'read from disk' | 'CPU';

const OURS = 'gpu-streams';
const PREAD = `pread in C, ${THREADS} threads`;

async function bytesFromDisk(): Promise<number> {
  return Number(/^read_bytes: (\d+)/m.exec(await readFile('/proc/self/io', 'utf8'))?.[1]);
}

async function startPread(bench: Bench, file: RandomFile): Promise<Peer | undefined> {
  const program = `${file.path}.pread`;
  try {
    const source = fileURLToPath(new URL('../../peers/pread.c', import.meta.url));
    await promisify(execFile)('cc', ['-O2', '-Wall', '-Wextra', '-pthread', source, '-o', program]);
  } catch (error) {
    bench.absent('pread', `it needs cc, and also empties the page cache for the loader: ${messageOf(error)}`);
    return undefined;
  }
  return bench.peer('pread', program, { args: [file.path, ROW_BYTES, OFFSET, THREADS].map(String) });
}

async function coldEpoch({ device }: Bench, file: RandomFile, seed: number) {
  await using dataset = await openDataset({
    rows: { path: file.path, dtype: 'u8', window: ROW_BYTES, offset: OFFSET },
  });
  await using loader = new DataLoader(dataset, {
    device,
    batchSize: 256,
    shuffle: true,
    seed,
    shard: { rank: 0, world: SHARDS },
  });
  const before = await bytesFromDisk();
  const cpuSinceStart = startCpuMeter();
  const start = performance.now();
  let last: { rows: PromiseLike<Uint8Array>; indices: readonly number[] } | undefined;
  for await (const batch of loader)
    if (batch.index + 1 === loader.length)
      last = { rows: device.defaultStream.read(batch.data.rows), indices: batch.indices };
  const { samples } = loader.stats();
  const measured = { rate: samples / (performance.now() - start), CPU: cpuSinceStart() };
  const read = ((await bytesFromDisk()) - before) / (samples * ROW_BYTES);
  if (last) await file.check(await last.rows, last.indices, OFFSET);
  return { ...measured, 'read from disk': read };
}

export default defineSuite({
  title: 'Shuffled rows from a file that is not in the page cache',
  async run(bench) {
    const bytes = (bench.quick ? 128 : 2048) * MIB;
    await using file = await createRandomFile(bytes);
    const pread = await startPread(bench, file);
    if (!pread) return;
    const title = '2 KiB rows, batch 256';
    const result = await bench.compare({
      title,
      metrics: { rate: 'thousand rows/s', 'read from disk': '× the rows', CPU: CORE },
      rounds: 3,
      contestants: {
        [OURS]: async (round) => pread.call('evict').then(() => coldEpoch(bench, file, round + 1)),
        [PREAD]: async () =>
          pread.call('evict').then(() => pread.round<Metric>('read', bytes / ROW_BYTES / SHARDS)(0)),
      },
    });
    const read = result(OURS, 'read from disk').median;
    if (read === 0) return bench.absent(title, 'the temporary folder is not on a disk');
    bench.target(`${title}: bytes read over bytes wanted`, read, { atMost: 4 });
    bench.target(`${title}: rate over pread`, result(OURS, 'rate').median / result(PREAD, 'rate').median, {
      atLeast: 1,
    });
  },
});
