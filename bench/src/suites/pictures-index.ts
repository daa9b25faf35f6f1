import { strictEqual } from 'node:assert';
import { execFile } from 'node:child_process';
import { createWriteStream } from 'node:fs';
import { link, mkdir, mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { pack } from 'tar-stream';
import { type Bench, defineSuite } from '../harness/index.js';

const OPENER = fileURLToPath(new URL('../support/open-pictures.js', import.meta.url));

/** The pictures of one class folder or one shard. */
const GROUP = 1000;

const METRICS = { time: 'ms', memory: 'MiB', 'longest hold': 'ms' };
const FIRST = 'gpu-streams, indexing';
const AGAIN = 'gpu-streams, once indexed';

const run = promisify(execFile);

/** Runs a shell command in `cwd` for each number from 1 to `count`, on all cores. `{}` stands for the number. */
function forEach(cwd: string, count: number, command: string) {
  return run('sh', ['-c', `seq ${count} | xargs -P ${availableParallelism()} -I {} sh -c "$0"`, command], {
    cwd,
  });
}

async function makeClasses(folder: string, groups: number): Promise<void> {
  await forEach(folder, groups, `mkdir {} && cd {} && touch $(seq -f 'n{}_%08g.JPEG' ${GROUP})`);
}

/** The shards are links to one file, so that a million pictures need little of the disk. */
async function makeShards(folder: string, groups: number): Promise<void> {
  const archive = pack();
  for (let i = 0; i < GROUP; i++) {
    archive.entry({ name: `${i}.cls` }, `${i}`);
    archive.entry({ name: `${i}.jpg` }, Buffer.alloc(107_000));
  }
  archive.finalize();
  await pipeline(archive as AsyncIterable<Buffer>, createWriteStream(join(folder, '0.tar')));
  for (let i = 1; i < groups; i++) await link(join(folder, '0.tar'), join(folder, `${i}.tar`));
}

/** Opens the folder in fresh processes: with an empty cache, and again with the cache that this leaves. */
async function measure(bench: Bench, title: string, folder: string, count: number) {
  const env = { ...process.env, GPU_STREAMS_CACHE_DIR: `${folder}.cache` };
  const open = async () => {
    const { length, hold, ...rest } = JSON.parse(
      (await run(process.execPath, [OPENER, folder], { env })).stdout,
    );
    strictEqual(length, count);
    return { ...rest, 'longest hold': hold };
  };
  const contest = { title, group: 'Opening pictures', metrics: METRICS, rounds: 1, warmUps: 0 };
  return bench.compare({ ...contest, contestants: { [FIRST]: open, [AGAIN]: open } });
}

export default defineSuite({
  title: 'Indexing pictures whose folders and shards are in the page cache',
  timeoutSeconds: 600,
  async run(bench) {
    const groups = bench.quick ? 20 : 1000;
    const root = await mkdtemp(join(tmpdir(), 'gpu-streams-bench-'));
    try {
      for (const [kind, make] of [
        ['class folders', makeClasses],
        ['tar shards', makeShards],
      ] as const) {
        const titleOf = (size: number) => `${(size * GROUP).toLocaleString('en')} pictures in ${kind}`;
        if (!bench.wants(titleOf(groups))) continue;
        const measureSize = async (size: number) => {
          const folder = join(root, `${kind}-${size}`);
          await mkdir(folder);
          await make(folder, size);
          const result = await measure(bench, titleOf(size), folder, size * GROUP);
          await forEach(folder, size, 'rm -rf {}');
          return result;
        };
        const [small, large] = [await measureSize(groups / 10), await measureSize(groups)];
        const title = titleOf(groups);
        bench.target(`${title}: opening again`, large(AGAIN, 'time').median, { atMost: 2000, unit: 'ms' });
        for (const metric of ['time', 'memory'] as const) {
          const growth = large(FIRST, metric).median / small(FIRST, metric).median;
          bench.target(`${title}: ${metric} of indexing, over that for a tenth of them`, growth, {
            atMost: 10,
          });
        }
      }
    } finally {
      await rm(root, { recursive: true });
    }
  },
});
