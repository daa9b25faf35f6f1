import { inspect } from 'node:util';
import fc from 'fast-check';
import { concat, Dataset, mix } from 'gpu-streams/data';
import { describe, expect, test } from 'vitest';
import { failureOf, gpuError, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { npy, scratch } from './support/files.ts';
import {
  CACHES,
  checkedEpoch,
  collect,
  datasetOf,
  loaderOf,
  numbered,
  numbersOf,
  rowOf,
  SOURCES,
  sorted,
  valuesOf,
} from './support/loading.ts';

const inOrder = (dataset) => numbersOf(loaderOf(dataset, { batchSize: 64 }));

/** A data set of the numbered rows from `first` on. */
const numberedFrom = (first, length) =>
  datasetOf({
    x: { data: Uint32Array.from(range(length, (i) => rowOf(first + i)).flat()), shape: [length, 3] },
  });

function countsOf(numbers, length) {
  const counts = new Array(length).fill(0);
  for (const number of numbers) counts[number]++;
  return counts;
}

describe('get', () => {
  test('gives each field in an array of its own', async () => {
    const dataset = await datasetOf({
      x: { data: Uint32Array.from(range(6)), shape: [3, 2] },
      label: { data: BigInt64Array.of(7n, 8n, -9n) },
    });
    const sample = await dataset.get(2);
    expect(sample).toEqual({ x: Uint32Array.of(4, 5), label: BigInt64Array.of(-9n) });
    expect(sample.x.buffer.byteLength).toBe(8);
    for (const index of [3, -1, 0.5]) await expect(dataset.get(index)).rejects.toThrow(RangeError);
    await dataset.close();
    expect(await failureOf(dataset.get(0))).toEqual(gpuError('CLOSED'));
  });
});

describe('select', () => {
  test('keeps the order and the repeats of a copy of its indices', async () => {
    const indices = [4, 0, 4, 2];
    const view = (await numbered(5)).select(indices);
    indices.fill(1);
    expect([view.length, await inOrder(view)]).toEqual([4, [4, 0, 4, 2]]);
    expect(await inOrder(view.select(BigInt64Array.of(3n, 0n)))).toEqual([2, 4]);
    expect(await inOrder(view.select([]))).toEqual([]);
  });

  test.for([[[5]], [[-1]], [[0.5]], [[Number.NaN]], [['1']], [3]])('refuses %j', async ([indices]) => {
    const dataset = await numbered(5);
    expect(() => dataset.select(indices)).toThrow(/indices/);
  });
});

describe('split', () => {
  test('gives every sample to exactly one part, in sizes that are within one of the fractions', () =>
    fc.assert(
      fc.asyncProperty(
        fc.nat(60),
        fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 4 }),
        fc.nat(),
        async (length, shares, seed) => {
          const fractions = shares.map((share) => share / shares.reduce((a, b) => a + b));
          const parts = (await numbered(length)).split(fractions, { seed });
          for (const [i, part] of parts.entries())
            expect(Math.abs(part.length - fractions[i] * length)).toBeLessThan(1);
          expect(sorted((await Promise.all(parts.map(inOrder))).flat())).toEqual(range(length));
        },
      ),
      { seed: 1, numRuns: 60 },
    ));

  test('never changes for a seed, and takes counts and runs', async () => {
    const dataset = await numbered(10);
    const partsOf = (...args) => Promise.all(dataset.split(...args).map(inOrder));
    expect((await partsOf([0.7, 0.3], { seed: 1 })).join(' ')).toBe('3,6,0,5,9,7,2 4,8,1');
    expect(await partsOf([7, 3])).toEqual(await partsOf([0.7, 0.3], { seed: 0 }));
    expect(await partsOf([2, 0, 8], { shuffle: false })).toEqual([[0, 1], [], range(10).slice(2)]);
    for (const sizes of [[0.5, 0.4], [80, 20], [1.5, -0.5], []])
      expect(() => dataset.split(sizes)).toThrow(RangeError);
  });

  test('of a million million samples takes no time', async () => {
    const dataset = await datasetOf({ x: { data: new Uint8Array(), shape: [1e12, 0] } });
    const [most, rest] = dataset.split([0.999, 0.001]);
    expect([most.length, rest.length, await rest.get(1e9 - 1)]).toEqual([
      999e9,
      1e9,
      { x: new Uint8Array() },
    ]);
  });
});

describe('concat', () => {
  test('joins files, arrays and views, whose stored dtypes may differ', async () => {
    const path = scratch().write('x.npy', npy('|u1', [2, 3], Uint8Array.from([...rowOf(10), ...rowOf(11)])));
    const [first, second] = [await numbered(3), await datasetOf({ x: { path, as: 'u32' } })];
    expect(await inOrder(concat([first, second, first]))).toEqual([0, 1, 2, 10, 11, 0, 1, 2]);
    expect(await inOrder(concat([second.select([1]), first.select([]), first, second]))).toEqual([
      11, 0, 1, 2, 10, 11,
    ]);
  });

  test('refuses fields that differ', async () => {
    const [narrow, wide] = [await numbered(1), await numbered(1, 4)];
    expect(() => concat([narrow, wide])).toThrow(
      'Data set 1 has the fields x: u32[4], but the first has x: u32[3]',
    );
    expect(() => concat([narrow, {}])).toThrow(/a Dataset/);
    expect(() => concat([])).toThrow(/empty/);
  });
});

describe('mix', () => {
  test('gives each part its exact share, and repeats no sample before all have come', async () => {
    const parts = [
      { dataset: await numbered(100), weight: 1 },
      { dataset: await numberedFrom(100, 8), weight: 3 },
      { dataset: await numberedFrom(108, 5), weight: 0 },
    ];
    const numbers = await inOrder(mix(parts, { length: 80, seed: 3 }));
    const counts = countsOf(numbers, 113);
    expect(sorted(counts.slice(0, 100))).toEqual(range(100, (i) => (i < 80 ? 0 : 1)));
    expect(sorted(counts.slice(100))).toEqual([0, 0, 0, 0, 0, 7, 7, 7, 7, 8, 8, 8, 8]);
    expect(numbers.slice(0, 12).join()).toBe('103,27,103,100,104,102,107,106,104,104,106,104');
    expect(await inOrder(mix(parts, { length: 80, seed: 4 }))).not.toEqual(numbers);
    expect(mix(parts).length).toBe(113);
  });

  test('refuses weights that it cannot honour', async () => {
    const [dataset, empty] = [await numbered(2), await numbered(0)];
    for (const weight of [-1, 0, Infinity, Number.NaN])
      expect(() => mix([{ dataset, weight }])).toThrow(RangeError);
    expect(() =>
      mix([
        { dataset, weight: 1 },
        { dataset: empty, weight: 1 },
      ]),
    ).toThrow('parts[1] has a weight, but no samples');
    expect(() => mix([{ dataset, wieght: 1 }])).toThrow(/'wieght'/);
  });
});

describe('a view', () => {
  test('ends with the data sets that it is made of, and leaves them open', async () => {
    const { write, openFiles } = scratch();
    const dataset = await datasetOf({ x: write('x.npy', npy('<u4', [1, 3], Uint32Array.from(rowOf(0)))) });
    const other = await numbered(2);
    const [closed, joined] = [dataset.select([0]), concat([other, dataset]).select([2, 1])];
    await closed.close();
    expect(await failureOf(closed.get(0))).toEqual(gpuError('CLOSED'));
    expect(await inOrder(joined)).toEqual([0, 1]);
    await dataset.close();
    expect(openFiles()).toBe(0);
    expect(await failureOf(inOrder(joined))).toEqual(gpuError('CLOSED'));
    expect(() => dataset.split([1])).toThrow(gpuError('CLOSED'));
    expect(await inOrder(other)).toEqual([0, 1]);
  });

  test("takes its own state, and no other view's", async () => {
    const dataset = await numbered(10);
    const makers = [
      () => dataset,
      () => dataset.split([5, 5])[0],
      () => dataset.split([5, 5])[1],
      () => dataset.split([5, 5], { seed: 1 })[1],
      () => dataset.select([0, 1, 2, 3, 4]),
      () => dataset.select([0, 1, 2, 3, 5]),
      () => concat([dataset, dataset]),
      () => mix([{ dataset, weight: 1 }]),
      () => mix([{ dataset, weight: 1 }], { seed: 1 }),
    ];
    const identities = () => makers.map((make) => loaderOf(make(), { batchSize: 1 }).state().dataset);
    expect(new Set(identities()).size).toBe(makers.length);
    expect(identities()).toEqual(identities());
  });
});

test('the public classes print as one line, and name their factory', async () => {
  const dataset = await numbered(5);
  const loader = loaderOf(dataset, { batchSize: 4, lastBatch: 'pad', shard: { rank: 1, world: 2 } });
  const [batch] = await collect(loader);
  const mapped = dataset.map((sample) => sample);
  expect([dataset, mapped, loader, batch].map((value) => inspect(value))).toEqual([
    'Dataset <5 samples of x: u32[3]>',
    'MappedDataset <5 samples of x: u32[3]>',
    'DataLoader <1 batches, epoch 1, host, rank 1 of 2>',
    'Batch <0 of epoch 0, 2 samples in 4 rows of x>',
  ]);
  expect(() => new Dataset()).toThrow(/openDataset/);
  expect(() => new mapped.constructor()).toThrow(/dataset.map/);
});

describe.for(['a data set', 'get()'])('weights on %s', (kind) => {
  const weights = [1, 0, 3, 6, 0];
  const loaderFor = async (options) =>
    loaderOf((await SOURCES[kind](5))[0], { batchSize: 5, weights, seed: 1, ...options });

  test('draw each sample in proportion, anew in each epoch, and never change for a seed', async () => {
    const loader = await loaderFor();
    const epochs = [];
    for (let epoch = 0; epoch < 400; epoch++) epochs.push((await checkedEpoch(loader)).flat());
    const counts = countsOf(epochs.flat(), 5);
    expect([counts[1], counts[4]]).toEqual([0, 0]);
    const chiSquared = [0, 2, 3].reduce(
      (sum, i) => sum + (counts[i] - 200 * weights[i]) ** 2 / (200 * weights[i]),
      0,
    );
    expect(chiSquared).toBeLessThan(13.8); // One fair run in a thousand is past this.
    expect(epochs.slice(0, 3).join(' ')).toBe('3,3,3,2,3 2,3,2,3,2 2,2,3,3,2');
  });

  test('are one order for all ranks, and part of the state', async () => {
    const [whole] = await checkedEpoch(await loaderFor());
    const ranks = await Promise.all(
      range(2, async (rank) => (await checkedEpoch(await loaderFor({ shard: { rank, world: 2 } })))[0]),
    );
    expect(ranks).toEqual([
      [whole[0], whole[2], whole[4]],
      [whole[1], whole[3]],
    ]);
    const state = (await loaderFor()).state();
    for (const other of [[1, 1, 3, 6, 0], undefined]) {
      const loader = await loaderFor({ weights: other });
      expect(() => loader.restore(state)).toThrow(/weights/);
    }
  });

  test.for([
    [{ weights: [1, 2] }, /length of weights/],
    [{ weights: [1, 1, -1, 1, 1] }, /weights\[2\]/],
    [{ weights: [1, 1, 1, Number.NaN, 1] }, /weights\[3\]/],
    [{ weights: [0, 0, 0, 0, 0] }, /sum of the weights/],
    [{ seed: undefined, shard: { rank: 0, world: 2 } }, /needs a seed/],
    [{ batchSize: undefined, batchSampler: () => [] }, /does not go with/],
  ])('refuse %j', ([options, message]) => expect(loaderFor(options)).rejects.toThrow(message));
});

test('a batchSampler batches a data set as it does a source with get()', async () => {
  const batchSampler = (epoch) => [[epoch], [], Uint8Array.of(4, 2, 4), [1, 3], [0]];
  for (const shard of [undefined, { rank: 0, world: 2 }, { rank: 1, world: 2 }]) {
    const [ours, theirs] = await Promise.all(
      ['a data set', 'get()'].map(async (kind) =>
        loaderOf((await SOURCES[kind](5))[0], { batchSampler, shard }),
      ),
    );
    expect(await checkedEpoch(ours)).toEqual(await checkedEpoch(theirs));
    ours.restore({ ...theirs.state(), dataset: ours.state().dataset, batch: 2 });
    theirs.restore({ ...theirs.state(), batch: 2 });
    expect(await checkedEpoch(ours)).toEqual(await checkedEpoch(theirs));
  }
});

onEachDevice('views', ({ open }) => {
  const VIEWS = {
    'a split': (dataset) => dataset.split([0.3, 0.7], { seed: 2 })[1],
    'a selection with repeats': (dataset) => dataset.select(range(300, (i) => (i * i) % 97)),
    'a mix of parts': (dataset) =>
      mix(
        dataset.split([90, 7]).map((part) => ({ dataset: part, weight: 1 })),
        { length: 500 },
      ),
    'a concatenation': (dataset) => concat([dataset, dataset.select([5, 1])]),
  };
  const ORDERS = {
    shuffled: () => ({ batchSize: 8, shuffle: true, lastBatch: 'pad' }),
    weighted: (length) => ({ batchSize: 8, weights: range(length, (i) => i % 3), prefetch: 20 }),
    sampled: (length) => ({ batchSampler: () => range(8, (i) => range(i + 1, (j) => (7 * i + j) % length)) }),
  };

  describe.for(CACHES)('with cache %s', (cache) => {
    test.for(Object.keys(VIEWS))(
      '%s arrives as on the host, in every order, sharded and resumed',
      async (name) => {
        const device = await open();
        const view = VIEWS[name](await numbered(97, 4));
        const whole = loaderOf(view, { batchSize: 1000 });
        const rowsByEpoch = [await numbersOf(whole, 4), await numbersOf(whole, 4)];
        for (const order of Object.values(ORDERS)) {
          const options = { ...order(view.length), seed: 5, shard: { rank: 2, world: 3 } };
          const [onHost, onDevice] = [loaderOf(view, options), loaderOf(view, { ...options, device, cache })];
          for (const loader of [onHost, onDevice]) loader.restore({ ...onHost.state(), batch: 1 });
          for (let epoch = 0; epoch < 2; epoch++) {
            const indices = (await collect(onHost, (batch) => batch.indices)).flat();
            const rows = rowsByEpoch[options.shuffle ? epoch : 0];
            expect(await numbersOf(onDevice, 4)).toEqual(indices.map((index) => rows[index] ?? -1));
          }
          await onDevice.close();
        }
        await device.synchronize();
        expect(device.stats().liveBytes).toBe(0);
      },
    );

    test('overlapping windows of several strides and dtypes can be joined and split', async () => {
      const { write } = scratch();
      const narrow = write('narrow', Uint8Array.from(range(200)));
      const wide = write('wide', Uint16Array.from(range(300, (i) => 1000 + i)));
      const [view] = concat([
        await datasetOf({ x: { path: narrow, dtype: 'u8', as: 'i32', window: 16, stride: 1 } }),
        await datasetOf({ x: { path: wide, dtype: 'u16', as: 'i32', window: 16, stride: 20 } }),
      ]).split([0.9, 0.1]);
      const epochOf = (options) =>
        collect(loaderOf(view, { batchSize: 50, shuffle: true, seed: 1, ...options }), ({ data }) =>
          valuesOf(data.x),
        );
      expect(await epochOf({ device: await open(), cache })).toEqual(await epochOf({}));
    });
  });

  test('a cache holds only the samples of a small view', async () => {
    const device = await open({ memoryLimit: 20_000 });
    const view = (await numbered(100_000, 4)).select([99_999, 5]);
    expect(await numbersOf(loaderOf(view, { device, cache: 'device', batchSize: 2 }), 4)).toEqual([
      99_999, 5,
    ]);
  });
});
