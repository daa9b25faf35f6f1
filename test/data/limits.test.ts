import { spawnSync } from 'node:child_process';
import { getEventListeners } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { freemem } from 'node:os';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { loadTensors, openDataset } from 'gpu-streams/data';
import { describe, expect, test } from 'vitest';
import { availableMemory } from '../../packages/data/dist/storage/host-memory.js';
import { failureOf, gpuError, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { evict, safetensors, scratch } from './support/files.ts';
import {
  CACHES,
  collect,
  datasetOf,
  FIELDS,
  loaderOf,
  numbered,
  readField,
  recordWarnings,
  rowOf,
} from './support/loading.ts';

const MIB = 2 ** 20;

onEachDevice('the default prefetch', ({ open }) => {
  test.for([...CACHES, 'auto'])("fits the device's memoryLimit with cache %s", async (cache) => {
    const isCached = cache === 'pinned' || cache === 'device';
    const device = await open({ memoryLimit: (isCached ? 9 : 1) * MIB });
    using _model = device.alloc('u8', MIB / 4);
    const dataset = await datasetOf({ x: { data: new Uint8Array(8 * MIB), shape: [128, 2 ** 16] } });
    for (const batchSize of [1, 4]) {
      await using loader = loaderOf(dataset, { device, cache, batchSize });
      expect(await collect(loader)).toHaveLength(128 / batchSize);
    }
  });

  test('fits it for a batchSampler, whose batches are of unknown size', async () => {
    const dataset = await datasetOf({ x: { data: new Uint8Array(MIB), shape: [1, MIB] } });
    const batchSampler = () => range(9, () => [0, 0]);
    expect(
      await collect(loaderOf(dataset, { device: await open({ memoryLimit: 5 * MIB }), batchSampler })),
    ).toHaveLength(9);
  });

  test('fits it for get() too', async () => {
    const source = {
      length: 9,
      fields: { x: { dtype: 'u8', shape: [MIB] } },
      get: () => ({ x: new Uint8Array(MIB) }),
    };
    expect(
      await collect(loaderOf(source, { device: await open({ memoryLimit: 2 * MIB }), batchSize: 1 })),
    ).toHaveLength(9);
  });
});

test('1,500 shards open with 1,024 descriptors, and one that shrinks is still noticed', () => {
  const { folder, write } = scratch();
  const paths = range(1500, (i) => write(`${i}.bin`, Uint16Array.of(i, 1)));
  const script = fileURLToPath(new URL('./support/many-shards.js', import.meta.url));
  const { stdout, stderr } = spawnSync('sh', [
    '-c',
    'ulimit -n 1024 && exec "$@"',
    'sh',
    process.execPath,
    script,
    folder,
    paths[1499],
  ]);
  expect(String(stdout), String(stderr)).toMatch(/^1500 1125750\nBAD_DATA .*1499\.bin.*shrunk/);
});

describe('a huge batch', () => {
  test('has no indices to give, but still its values', async () => {
    const dataset = await datasetOf({ x: { data: Uint8Array.of(7) } });
    const [batch] = await collect(loaderOf(dataset, { batchSize: 2 ** 28, lastBatch: 'pad' }));
    expect([batch.data.x.length, batch.data.x[0]]).toEqual([2 ** 28, 7]);
    expect(() => batch.indices).toThrow(/past the limit of 33554432/);
  });

  test('that no array could hold is a typed error', async () => {
    const wide = loaderOf(await numbered(1, 2 ** 16), { batchSize: 2 ** 31, lastBatch: 'pad' });
    expect(await failureOf(collect(wide))).toEqual(gpuError('OUT_OF_MEMORY'));
    const source = { length: 2 ** 40, fields: {}, get: () => ({}) };
    expect(() => loaderOf(source, { batchSize: 2 ** 28 })).toThrow(RangeError);
    await expect(
      collect(loaderOf(source, { batchSampler: () => [new Uint8Array(2 ** 28)] })),
    ).rejects.toThrow(RangeError);
  });

  test('size is harmless for a short source', async () => {
    const batches = await collect(loaderOf([{ x: rowOf(0) }], { fields: FIELDS, batchSize: 2 ** 31 }));
    expect(batches.map(({ indices }) => indices)).toEqual([[0]]);
  });
});

test('many loaders share one listener on a signal, and all end with it', async () => {
  const warnings = recordWarnings();
  const controller = new AbortController();
  const dataset = await numbered(9);
  const loops = range(30, () =>
    loaderOf(dataset, { batchSize: 1, signal: controller.signal })[Symbol.asyncIterator](),
  );
  await Promise.all(loops.map((loop) => loop.next()));
  expect([getEventListeners(controller.signal, 'abort').length, warnings]).toEqual([1, []]);
  controller.abort();
  for (const loop of loops) expect(await failureOf(loop.next())).toBe(controller.signal.reason);
  expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
});

describe('a safetensors header', () => {
  const junk = '{},'.repeat(7_000_000);
  const entry = '"x":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}';

  test.for([
    ['at the top', () => `${junk}{}`, /not valid JSON/],
    ['in an entry', () => `{"x":[${junk}{}]}`, /entry of \d+ bytes, past the limit of 65536/],
    ['as its members', () => `{${'"a":{},'.repeat(3_000_000)}"b":{}}`, /'a' has no valid shape/],
  ])('with millions of objects %s is refused without being parsed', async ([, header, cause]) => {
    const path = scratch().write('x', safetensors(header()));
    const before = process.memoryUsage().heapUsed;
    await expect(openDataset({ x: path })).rejects.toThrow(cause);
    await expect(loadTensors(path)).rejects.toThrow(cause);
    expect(process.memoryUsage().heapUsed - before).toBeLessThan(50 * MIB);
  });

  test('with huge metadata is read while the event loop turns', async () => {
    const path = scratch().write(
      'x',
      safetensors(`{"__metadata__":{"a":"${junk}"},${entry}}${' '.repeat(MIB)}`, Uint8Array.of(5)),
    );
    expect((await readField(path)).values).toEqual([5]);
  });

  test('gives the names that JSON.parse does, whatever they and the metadata hold', () => {
    const { write } = scratch();
    const text = fc.string({ unit: fc.constantFrom(...'"\\{}[],: é\na') });
    return fc.assert(
      fc.asyncProperty(
        fc.uniqueArray(text, { maxLength: 4 }),
        fc.dictionary(text, text),
        fc.nat(2),
        async (names, __metadata__, indent) => {
          const tensors = names.map((name) => [name, { dtype: 'U8', shape: [0], data_offsets: [0, 0] }]);
          const path = write(
            'x',
            safetensors(JSON.stringify({ __metadata__, ...Object.fromEntries(tensors) }, null, indent)),
          );
          expect(Object.keys(await loadTensors(path))).toEqual(names);
        },
      ),
      { seed: 1, numRuns: 100 },
    );
  });

  test.for(['{"x"}', '{"x":}', `{${entry},}`, `{${entry}}}`, `{${entry}]`, `{${entry},${entry}}`, '{"x:1}'])(
    'such as %s is refused',
    (header) =>
      expect(readField(scratch().write('x', safetensors(header, Uint8Array.of(5))))).rejects.toThrow(
        /not valid JSON|two tensors/,
      ),
  );
});

describe('the memory that may be page-locked', () => {
  async function availableWith(files) {
    const { folder, path } = scratch();
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), content);
    }
    return availableMemory(folder);
  }

  test("is what the tightest of a process's control groups has left, with the page cache as free", async () => {
    expect(
      await availableWith({
        'proc/self/cgroup': '0::/job/step\n',
        'sys/fs/cgroup/job/step/memory.max': 'max\n',
        'sys/fs/cgroup/job/memory.max': '1000\n',
        'sys/fs/cgroup/job/memory.stat': 'anon 300\nfile 650\nshmem 50\nanon_thp 100\n',
      }),
    ).toBe(650);
    expect(
      await availableWith({
        'proc/self/cgroup': '5:cpu:/\n4:memory:/docker/1\n0::/\n',
        'sys/fs/cgroup/memory/memory.limit_in_bytes': '2000\n',
        'sys/fs/cgroup/memory/memory.stat': 'rss 1\ntotal_rss 500\ntotal_cache 1400\n',
      }),
    ).toBe(1500);
  });

  test("is the machine's where there is no limit", async () => {
    expect((await availableWith({})) / freemem()).toBeCloseTo(1, 0);
  });
});

test('shuffled rows of a file that is not cached are read without their neighbours', async ({ skip }) => {
  const path = scratch().write('rows', Buffer.alloc(64 * MIB, 1));
  evict(path);
  const bytesRead = () => Number(/^read_bytes: (\d+)/m.exec(readFileSync('/proc/self/io', 'utf8'))[1]);
  const dataset = await datasetOf({ x: { path, dtype: 'u8', window: 2048, offset: 0 } });
  const before = bytesRead();
  for await (const _ of loaderOf(dataset, { batchSize: 1000, shuffle: true, seed: 1, prefetch: 0 })) break;
  const read = bytesRead() - before;
  skip(read === 0, 'The temporary folder is not on a disk');
  expect(read).toBeLessThan(8 * 1000 * 2048);

  // Whether to read in place goes by this balance, where Linux does not tell what is cached.
  const cold = dataset.anyColumn.diskBalance;
  for await (const _ of loaderOf(dataset, { batchSize: 1000, shuffle: true, seed: 1, prefetch: 0 })) break;
  expect([cold > 0, dataset.anyColumn.diskBalance < cold]).toEqual([true, true]);
});
