import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { type Bench, defineSuite, type Peer } from '../harness/index.js';

const OURS = 'gpu-streams';
const OPENER = fileURLToPath(new URL('../support/table-opener.js', import.meta.url));
const FORMATS = { Parquet: 'parquet', Arrow: 'arrow', 'JSON Lines': 'jsonl' };
const SHARDS = 8;

async function open(pattern: string, rows: number, cache: string, shardRows = rows / SHARDS) {
  const env = { ...process.env, GPU_STREAMS_CACHE_DIR: cache };
  const args = [...process.execArgv, OPENER, pattern, `${rows}`, `${shardRows}`];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env });
  return JSON.parse(stdout) as Record<'time' | 'memory' | 'hold', number>;
}

async function compareCsv(bench: Bench, peer: Peer, folder: string): Promise<void> {
  const [path, cache, copies] = [join(folder, 'a.csv'), join(folder, 'csv-cache'), bench.quick ? 2 : 48];
  const rows = await peer.call<number>('write_csv', path, copies);
  const result = await bench.compare({
    title: `CSV, one file of ${((await stat(path)).size / 1e9).toFixed(2)} GB`,
    metrics: { time: 's', memory: 'MiB' },
    rounds: 1,
    warmUps: 0,
    contestants: {
      [OURS]: async () => {
        const samples = await open(path, copies * rows, cache, rows);
        bench.record("CSV: the event loop's longest hold", 'ms', samples.hold);
        return samples;
      },
      pyarrow: peer.round('read', path),
    },
  });
  bench.target(
    "CSV: the first opening, over pyarrow's time",
    result(OURS, 'time').median / result('pyarrow', 'time').median,
    { atMost: 5 },
  );
  await Promise.all([path, cache].map((each) => rm(each, { recursive: true })));
}

export default defineSuite({
  title: `Tables of a number, a float, a string and a list, in ${SHARDS} files in the page cache`,
  timeoutSeconds: 900,
  async run(bench) {
    const peer = await bench.python('pyarrow', 'tables.py');
    if (!peer) return bench.absent('tables', 'pyarrow writes their files');
    const folder = await mkdtemp(join(tmpdir(), 'gpu-streams-bench-'));
    await using _folder = { [Symbol.asyncDispose]: () => rm(folder, { recursive: true }) };
    const cache = join(folder, 'cache');
    if (bench.wants('CSV')) await compareCsv(bench, peer, folder);
    if (!Object.keys(FORMATS).some((format) => bench.wants(format))) return;
    const [small, large] = bench.quick ? [8000, 80_000] : [1_000_000, 10_000_000];
    for (const rows of [small, large]) {
      await mkdir(join(folder, `${rows}`));
      await peer.call('write', join(folder, `${rows}`), rows / SHARDS, SHARDS);
    }

    for (const [format, extension] of Object.entries(FORMATS)) {
      if (!bench.wants(format)) continue;
      const patternOf = (rows: number) => join(folder, `${rows}`, `*.${extension}`);
      const holds: number[] = [];
      const first = (rows: number) =>
        bench.compare({
          title: `${format}, ${rows.toLocaleString('en')} rows`,
          group: 'The first opening',
          metrics: { time: 's', memory: 'MiB' },
          rounds: 1,
          warmUps: 0,
          contestants: {
            [OURS]: async () => {
              await rm(cache, { recursive: true, force: true });
              const samples = await open(patternOf(rows), rows, cache);
              holds.push(samples.hold);
              return samples;
            },
            pyarrow: peer.round('read', patternOf(rows)),
          },
        });
      const [before, after] = [await first(small), await first(large)];
      for (const metric of ['time', 'memory'] as const) {
        const growth = after(OURS, metric).median / before(OURS, metric).median;
        bench.target(`${format}: ${metric} at ten times the rows`, growth, { atMost: 10 });
      }
      const again = await open(patternOf(large), large, cache);
      bench.target(`${format}: opening ${large.toLocaleString('en')} rows again`, again.time, {
        atMost: 2,
        unit: 's',
      });
      bench.record(`${format}: the event loop's longest hold`, 'ms', Math.max(again.hold, ...holds));
    }
  },
});
