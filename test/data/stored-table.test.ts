import { once } from 'node:events';
import { appendFileSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { expect, test } from 'vitest';
import { mapTable } from '../../packages/data/dist/storage/stored-table.js';
import { TableWriter } from '../../packages/data/dist/storage/table-writer.js';
import { failureOf, gpuError, range } from '../conformance/support/rig.ts';
import { scratchFolder } from '../support/scratch.ts';
import { LIST, openStored, STRING, storageForTest, writeTable } from './support/lists.ts';
import { datasetOf, loaderOf } from './support/loading.ts';

const PAIR = { dtype: 'u64', shape: [2] };
const samplesOf = (dataset) => Promise.all(range(dataset.length, (index) => dataset.get(index)));

test('a table gives back the chunks that were appended, in any form', async () => {
  const folder = scratchFolder();
  const writer = new TableWriter(folder);
  await writer.column('list', { dtype: 'u8', shape: [null] }).append([Uint8Array.of(1)]);
  const list = writer.column('list', LIST);
  const pair = writer.column('__proto__', PAIR);
  await list.append({ values: Int32Array.of(9, 1, 2, 9), offsets: BigInt64Array.of(1n, 3n, 3n) });
  await pair.append(BigUint64Array.of(2n ** 64n - 1n, 1n));
  await list.append({ values: new Int32Array(0), offsets: [] });
  await list.append([Int32Array.of(0, 3, 0).subarray(1, 2)]);
  await pair.append(BigUint64Array.of(2n, 3n, 4n, 5n));
  await writer.finish({ classes: ['cat'] });

  expect(await mapTable(folder, storageForTest())).toMatchObject({ rows: 3, meta: { classes: ['cat'] } });
  const samples = await samplesOf(await openStored(folder));
  expect(samples.map((sample) => Object.values(sample).map((values) => [...values]))).toEqual([
    [
      [1, 2],
      [2n ** 64n - 1n, 1n],
    ],
    [[], [2n, 3n]],
    [[3], [4n, 5n]],
  ]);
});

test('a worker thread writes a table, which may have no rows', async () => {
  const folder = scratchFolder();
  const module = new URL('../../packages/data/dist/storage/table-writer.js', import.meta.url);
  const script = `import('${module}').then(({ TableWriter }) => {
    const writer = new TableWriter(require('node:worker_threads').workerData);
    writer.column('text', { dtype: 'string', shape: [] });
    return writer.finish();
  })`;
  await once(new Worker(script, { eval: true, workerData: folder }), 'exit');
  const dataset = await openStored(folder, await writeTable({ text: [STRING, ['a']] }), folder);
  expect(await samplesOf(dataset)).toEqual([{ text: 'a' }]);
});

test('a writer refuses chunks that do not fit, and columns of unequal length', async () => {
  const writer = new TableWriter(scratchFolder());
  const [list, pair] = [writer.column('list', LIST), writer.column('pair', PAIR)];
  await expect(pair.append(new BigUint64Array(3))).rejects.toThrow(TypeError);
  await expect(list.append([new Uint32Array(1)])).rejects.toThrow(TypeError);
  for (const offsets of [
    [0, 3],
    [2, 1],
    [-1, 0],
  ])
    await expect(list.append({ values: new Int32Array(2), offsets })).rejects.toThrow(RangeError);
  await pair.append(new BigUint64Array(2));
  await expect(writer.finish()).rejects.toThrow('list has 0 rows, pair has 1 rows');
});

test.for([
  ['table.json', rmSync],
  ['table.json', (path) => truncateSync(path, 20)],
  [
    'table.json',
    (path) => writeFileSync(path, String(readFileSync(path)).replace('"version":2', '"version":3')),
  ],
  ['0.values', (path) => truncateSync(path, 1)],
  ['0.offsets', (path) => appendFileSync(path, 'x')],
  ['1.values', rmSync],
])('a table with a damaged %s is refused', async ([name, damage]) => {
  const folder = await writeTable({ text: [STRING, ['abc']], pair: [PAIR, new BigUint64Array(2)] });
  damage(join(folder, name));
  await expect(mapTable(folder, storageForTest())).rejects.toEqual(gpuError('BAD_DATA'));
});

test.for(['0.values', '0.offsets'])(
  'a table whose %s shrinks while it is open fails its reads',
  async (name) => {
    const folder = await writeTable({ text: [STRING, range(5000, String)] });
    const dataset = await openStored(folder);
    truncateSync(join(folder, name), 10);
    const message = expect.stringContaining('has shrunk');
    expect(await failureOf(dataset.get(4000))).toMatchObject({ code: 'BAD_DATA', message });
  },
);

test('parts must have the same columns', async () => {
  const folders = [await writeTable({ x: [STRING, ['a']] }), await writeTable({ x: [LIST, []] })];
  await expect(openStored(...folders)).rejects.toThrow(
    /has the columns x: i32\[null\], but .* has x: string/,
  );
});

test('a table has the fingerprint of the same rows from openDataset', async () => {
  const data = BigUint64Array.of(1n, 2n, 3n, 4n);
  const datasets = [
    await openStored(await writeTable({ x: [PAIR, data] })),
    await datasetOf({ x: { data, shape: [2, 2] } }),
  ];
  const [stored, plain] = datasets.map((dataset) => loaderOf(dataset, { batchSize: 1 }).state());
  expect(stored).toEqual(plain);
});
