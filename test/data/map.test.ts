import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { failureOf, gpuError, range } from '../conformance/support/rig.ts';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';
import augment, { EXITS, FAILS, MISFITS, STALLS } from './support/augment.js';
import { scratch } from './support/files.ts';
import { checkedEpoch, collect, datasetOf, FIELDS, loaderOf, numbered, rowOf } from './support/loading.ts';

const MODULE = new URL('./support/augment.js', import.meta.url);
const fields = { ...FIELDS, noise: { dtype: 'f64', shape: [2] } };
const scalars = (...values) => datasetOf({ x: { data: Uint32Array.from(values) } });

/** Each sample's random numbers in the next epoch, by index. */
async function noiseOf(loader) {
  const noise = {};
  for await (const { data, indices, extra, epoch } of loader) {
    expect([...data.x]).toEqual(indices.flatMap((index) => rowOf(index)));
    expect(extra).toMatchObject({ index: indices, epoch: indices.map(() => epoch) });
    for (const [row, index] of indices.entries())
      noise[index] = [...data.noise.subarray(2 * row, 2 * row + 2)];
  }
  return noise;
}

describe.for([
  ['a function', augment],
  ['a module', MODULE],
])('map with %s', ([, transform]) => {
  test('gives random numbers that depend only on the seed, the epoch and the index', async () => {
    const dataset = await numbered(40);
    const plain = loaderOf(dataset.map(augment, { fields }), { batchSize: 40, seed: 1 });
    const [first, second] = [await noiseOf(plain), await noiseOf(plain)];
    expect(new Set([first, second].flatMap(Object.values).flat()).size).toBe(160);
    expect(first[0].join()).toBe('0.9324236165266484,0.6410380515735596');

    const mapped = dataset.map(transform, { fields });
    const ranks = range(2, (rank) =>
      loaderOf(mapped, {
        batchSize: 7,
        shuffle: true,
        seed: 1,
        concurrency: rank + 1,
        shard: { rank, world: 2 },
      }),
    );
    for (const expected of [first, second])
      expect({ ...(await noiseOf(ranks[0])), ...(await noiseOf(ranks[1])) }).toEqual(expected);
    expect(await noiseOf(loaderOf(dataset.map(augment, { fields }), { batchSize: 40, seed: 2 }))).not.toEqual(
      first,
    );
  });

  test("hands a sample's error to onError, with its index, or ends the loop with it", async () => {
    const mapped = (await scalars(1, FAILS, 3, MISFITS, 5)).map(transform);
    const errors = [];
    const onError = (error, index) => errors.push([index, error.name, error.code]);
    const values = await collect(loaderOf(mapped, { batchSize: 5, onError }), ({ data }) => [...data.x]);
    expect([values, errors]).toEqual([
      [[1, 3, 5]],
      [
        [1, 'RangeError', 'E_SAMPLE'],
        [3, 'TypeError', undefined],
      ],
    ]);
    expect(await failureOf(collect(loaderOf(mapped, { batchSize: 1 })))).toMatchObject({
      message: 'no good',
      sampleIndex: 1,
    });
  });

  test('feeds collate, resumes, and fails once the data set is closed', async () => {
    const dataset = await numbered(5);
    const collate = (samples) => ({ x: Uint32Array.from(samples, ({ x }) => x[0]) });
    const loader = loaderOf(dataset.map(transform), { batchSize: 2, collate, onError: 'skip' });
    loader.restore({ ...loader.state(), batch: 1 });
    expect(await collect(loader, ({ data }) => [...data.x])).toEqual([[7, 10], [13]]);
    await dataset.close();
    expect(await failureOf(collect(loader))).toEqual(gpuError('CLOSED'));
  });
});

test('the random numbers of neighbouring samples are uniform', async () => {
  const counts = new Array(20).fill(0);
  const mapped = (await numbered(4000)).map((sample, { random }) => {
    counts[Math.floor(20 * random())]++;
    return sample;
  });
  await collect(loaderOf(mapped, { batchSize: 1000 }));
  expect(counts.reduce((sum, count) => sum + (count - 200) ** 2 / 200, 0)).toBeLessThan(43.8); // One fair run in a thousand is past this.
});

test("a rank maps only its own samples, and a view's are those of the view", async () => {
  const seen = [];
  const mapped = (await numbered(9)).select([8, 7, 6, 5]).map(({ x }, { index }) => {
    seen.push([index, x[0]]);
    return { x };
  });
  await collect(loaderOf(mapped, { batchSize: 4, shard: { rank: 1, world: 2 } }));
  expect(seen).toEqual([
    [1, rowOf(7)[0]],
    [3, rowOf(5)[0]],
  ]);
});

describe('worker threads', () => {
  test('run the module, which may be given by its path', async () => {
    const [batch] = await collect(loaderOf((await numbered(4)).map(fileURLToPath(MODULE)), { batchSize: 4 }));
    expect(Math.min(...batch.extra.threadId)).toBeGreaterThan(0);
  });

  test('that cannot load the module, or that exit, end the loop whatever onError says', async () => {
    const { path, write } = scratch();
    const failing = (dataset, module) =>
      collect(loaderOf(dataset.map(module), { batchSize: 1, onError: 'skip', concurrency: 1 }));
    await expect(failing(await scalars(1), path('missing.mjs'))).rejects.toThrow(/missing\.mjs/);
    await expect(failing(await scalars(1), write('named.mjs', 'export const f = 1;'))).rejects.toThrow(
      /default export/,
    );
    await expect(failing(await scalars(1, EXITS), MODULE)).rejects.toThrow(/exited with code: 3/);
    const dataset = await scalars(1);
    expect(() => dataset.map(5)).toThrow(/a function, or a module/);
  });

  test('that are stuck do not hold up the next epoch, or closing', async () => {
    const loader = loaderOf((await scalars(1, STALLS)).map(MODULE), {
      batchSize: 1,
      concurrency: 1,
      prefetch: 0,
    });
    for (let epoch = 0; epoch < 2; epoch++) {
      const loop = loader[Symbol.asyncIterator]();
      expect([...(await loop.next()).value.data.x]).toEqual([1]);
      const stuck = loop.next();
      await new Promise((resolve) => setTimeout(resolve, 50));
      await loop.return();
      expect((await stuck).done).toBe(true);
    }
    await loader.close();
  });

  test('do not keep the process alive', async () => {
    const result = await runScript(new URL('./support/map-and-end.js', import.meta.url));
    expect(result).toEqual({ status: 0, signal: null, stdout: '34\n', stderr: '' });
  });
});

onEachDevice('map', ({ open }) => {
  test('delivers to a device', async () => {
    const loader = loaderOf((await numbered(10)).map(MODULE), {
      device: await open(),
      batchSize: 4,
      lastBatch: 'pad',
    });
    expect((await checkedEpoch(loader)).flat()).toEqual([...range(10), -1, -1]);
  });
});
