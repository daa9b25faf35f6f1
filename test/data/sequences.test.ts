import { closeSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { bucketByLength, concat, mix } from 'gpu-streams/data';
import { describe, expect, test } from 'vitest';
import { gpuError, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { checkedLists, LIST, listsOf, openStored, rowsOf, someRows, writeTable } from './support/lists.ts';
import { collect, datasetOf, loaderOf, sorted, valuesOf } from './support/loading.ts';

const ROWS = rowsOf(range(200, (i) => (i * 7) % 23));

/** The plain model of pack. */
function windowsOf(rows, { length, stride = length, separator }) {
  const tokens = rows.flatMap((row) => (separator === undefined ? row : [...row, separator]));
  const windows = [];
  for (let start = 0; start + length <= tokens.length; start += stride)
    windows.push(tokens.slice(start, start + length));
  return windows;
}

async function expectWindows(packed, windows, options = {}) {
  expect(packed.length).toBe(windows.length);
  const loader = loaderOf(packed, { batchSize: 32, shuffle: true, seed: 1, ...options });
  const batches = await collect(loader, async ({ data, indices }) => {
    expect((await valuesOf(data.tokens)).join()).toBe(indices.flatMap((index) => windows[index]).join());
    return indices;
  });
  expect(sorted(batches.flat())).toEqual(range(windows.length));
}

describe('pack', () => {
  const packings = fc.record(
    {
      length: fc.integer({ min: 1, max: 150 }),
      stride: fc.integer({ min: 1, max: 40 }),
      separator: fc.constantFrom(0, -7),
    },
    { requiredKeys: ['length'] },
  );

  test('cuts the rows of a data set, or of a shuffled view, into windows', () =>
    fc.assert(
      fc.asyncProperty(someRows(80), packings, fc.boolean(), async (rows, packing, shuffle) => {
        const [view] = (await listsOf(rows)).split([0.8, 0.2], { shuffle });
        const ids = (await checkedLists(loaderOf(view, { batchSize: 80 }), rows)).flat();
        const packed = view.pack('tokens', packing);
        expect(packed.fields).toEqual({ tokens: { dtype: 'i32', shape: [packing.length] } });
        await expectWindows(
          packed,
          windowsOf(
            ids.map((id) => rows[id]),
            packing,
          ),
        );
      }),
      { seed: 15, numRuns: 50 },
    ));

  test('measures many rows in parts', async () => {
    const rows = rowsOf(range(40_000, (i) => i % 3));
    const packing = { length: 997, separator: -1 };
    await expectWindows(
      (await listsOf(rows, { perSegment: 9000 })).pack('tokens', packing),
      windowsOf(rows, packing),
    );
  });

  test('counts items, converts values, and takes strings as their bytes', async () => {
    const dataset = await listsOf(rowsOf([2, 4]), { item: [2], dtype: 'f32' });
    const pairs = dataset.pack('tokens', { length: 5, separator: 0.5 });
    expect(pairs.fields.tokens).toEqual({ dtype: 'f32', shape: [5, 2] });
    expect((await pairs.get(0)).tokens).toEqual(Float32Array.of(1, 2, 0.5, 0.5, 3, 4, 5, 6, 0.5, 0.5));
    const { text } = await dataset.pack('text', { length: 7, separator: 10 }).get(0);
    expect(Buffer.from(text).toString()).toBe('1→2\n3');
  });

  test('gives a data set that joins others, and ends with its source', async () => {
    const dataset = await listsOf(ROWS);
    const packed = dataset.pack('tokens', { length: 4 });
    const windows = windowsOf(ROWS, { length: 4 });
    const plain = await datasetOf({ tokens: { data: Int32Array.of(-1, -2, -3, -4), shape: [1, 4] } });
    await expectWindows(concat([plain, packed.select([9, 2]), packed]), [
      [-1, -2, -3, -4],
      windows[9],
      windows[2],
      ...windows,
    ]);
    await expectWindows(
      mix([{ dataset: packed.select([5]), weight: 1 }], { length: 3 }),
      range(3, () => windows[5]),
    );
    await expectWindows(
      packed.map((sample) => sample),
      windows,
    );
    await dataset.close();
    await expect(packed.get(0)).rejects.toEqual(gpuError('CLOSED'));
    expect(() => dataset.pack('tokens', { length: 4 })).toThrow(gpuError('CLOSED'));
  });

  test('has a state of its own for each way to pack', async () => {
    const dataset = await listsOf(ROWS);
    const digestOf = (options) => loaderOf(dataset.pack('tokens', options), { batchSize: 1 }).state().dataset;
    const ways = [
      { length: 4 },
      { length: 5 },
      { length: 4, stride: 3 },
      { length: 4, separator: 0 },
      { length: 4, separator: 1 },
    ];
    expect(new Set(ways.map(digestOf)).size).toBe(5);
    expect(digestOf({ length: 4, stride: 4 })).toBe(digestOf({ length: 4 }));
  });

  test('refuses bad arguments', async () => {
    const dataset = await listsOf(ROWS, { dtype: 'u16' });
    for (const field of ['id', 'missing', 'constructor'])
      expect(() => dataset.pack(field, { length: 1 })).toThrow(TypeError);
    for (const options of [undefined, {}, { length: 1, size: 1 }])
      expect(() => dataset.pack('tokens', options)).toThrow(TypeError);
    for (const options of [{ length: 0 }, { length: 1, stride: 0 }, { length: 1, separator: 65536 }])
      expect(() => dataset.pack('tokens', options)).toThrow(RangeError);
  });

  test('fails once the rows have become shorter than they were', async () => {
    const folder = await writeTable({ tokens: [LIST, [Int32Array.of(1, 2), Int32Array.of(3, 4)]] });
    const packed = (await openStored(folder)).pack('tokens', { length: 4 });
    const file = openSync(join(folder, '0.offsets'), 'r+');
    writeSync(file, Uint8Array.of(3), 0, 1, 16);
    closeSync(file);
    await expect(packed.get(0)).rejects.toEqual(gpuError('BAD_DATA'));
  });
});

describe('bucketByLength', () => {
  const batchesOf = async (sampler, epoch = 0) => collect(sampler(epoch));

  test('gives each sample once, in batches that keep to the limits', () =>
    fc.assert(
      fc.asyncProperty(
        someRows(120),
        fc.record(
          {
            maxTokens: fc.integer({ min: 12, max: 90 }),
            maxSize: fc.integer({ min: 1, max: 9 }),
            poolSize: fc.integer({ min: 1, max: 150 }),
            shuffle: fc.boolean(),
            seed: fc.nat(),
          },
          { requiredKeys: ['maxTokens'] },
        ),
        async (rows, options) => {
          const dataset = await listsOf(rows, { perSegment: 50 });
          const batchSampler = bucketByLength(dataset, 'tokens', options);
          const batches = await checkedLists(loaderOf(dataset, { batchSampler }), rows);
          expect(sorted(batches.flat())).toEqual(range(rows.length));
          for (const ids of batches) {
            expect(ids.length).toBeLessThanOrEqual(options.maxSize ?? Infinity);
            expect(ids.length * Math.max(1, ...ids.map((id) => rows[id].length))).toBeLessThanOrEqual(
              options.maxTokens,
            );
          }
        },
      ),
      { seed: 15, numRuns: 40 },
    ));

  test('fills each batch with the shortest rows that are left', async () => {
    const dataset = await listsOf(rowsOf([5, 1, 3, 0, 3, 2, 6]));
    const sampler = bucketByLength(dataset, 'tokens', { maxTokens: 6, shuffle: false });
    expect(await batchesOf(sampler, 3)).toEqual([[3, 1, 5], [2, 4], [0], [6]]);
  });

  test('depends on the seed and the epoch, in a way that never changes', async () => {
    const dataset = await listsOf(ROWS.slice(0, 12));
    const samplerOf = (seed) => bucketByLength(dataset, 'tokens', { maxTokens: 44, poolSize: 6, seed });
    const first = await batchesOf(samplerOf(1));
    expect(JSON.stringify(first)).toMatchInlineSnapshot(`"[[5,6],[3],[0,10,8],[2,9],[7,4,1,11]]"`);
    expect(await batchesOf(samplerOf(1), 1)).not.toEqual(first);
    expect(await batchesOf(samplerOf(2))).not.toEqual(first);
  });

  test('is dealt out to ranks, and resumes with as many or with others', async () => {
    const [dataset] = (await listsOf(ROWS)).split([150, 50]);
    const loaderFor = (rank, world, maxTokens = 60) =>
      loaderOf(dataset, {
        batchSampler: bucketByLength(dataset, 'tokens', { maxTokens, poolSize: 64 }),
        shard: { rank, world },
      });
    const indicesOf = (loader) => collect(loader, (batch) => batch.indices);
    const ranks = await Promise.all(range(3, (rank) => indicesOf(loaderFor(rank, 3))));
    expect(new Set(ranks.map((batches) => batches.length)).size).toBe(1);
    expect(sorted(ranks.flat(2))).toEqual(range(150));

    const stopped = loaderFor(0, 3);
    for await (const batch of stopped) if (batch.index === 3) break;
    const state = JSON.parse(JSON.stringify(stopped.state()));
    const [same, alone] = [loaderFor(1, 3), loaderFor(0, 1)];
    same.restore(state);
    alone.restore(state, { reshard: true });
    expect(await indicesOf(same)).toEqual(ranks[1].slice(4));
    expect(sorted((await indicesOf(alone)).flat())).toEqual(
      sorted(ranks.flatMap((batches) => batches.slice(4)).flat()),
    );
    expect(() => loaderFor(0, 3, 61).restore(state)).toThrow('differ in their batchSampler');
  });

  test('refuses a row that is too long before the first batch, and bad arguments at once', async () => {
    const dataset = await listsOf(rowsOf([1, 1, 1, 9]));
    const batchSampler = bucketByLength(dataset, 'tokens', { maxTokens: 8, poolSize: 1, shuffle: false });
    await expect(loaderOf(dataset, { batchSampler })[Symbol.asyncIterator]().next()).rejects.toThrow(
      "'tokens' of sample 3 has 9 items, which is more than maxTokens, 8",
    );
    expect(() => loaderOf(dataset.select([0]), { batchSampler })).toThrow('for a data set of 4 samples');
    expect(() => bucketByLength([], 'tokens', { maxTokens: 1 })).toThrow(TypeError);
    expect(() => bucketByLength(dataset, 'id', { maxTokens: 1 })).toThrow(TypeError);
    expect(() => bucketByLength(dataset, 'tokens', {})).toThrow(TypeError);
    expect(() => bucketByLength(dataset, 'tokens', { maxTokens: 0 })).toThrow(RangeError);
  });
});

onEachDevice('sequences', ({ open }) => {
  test.for(['auto', 'pinned', 'device'])('are packed with cache %s', async (cache) => {
    const packing = { length: 9, stride: 2, separator: -1 };
    const packed = (await listsOf(ROWS)).pack('tokens', packing);
    const windows = windowsOf(ROWS, packing);
    const plain = await datasetOf({ tokens: { data: Int32Array.from(windows[0]), shape: [1, 9] } });
    await expectWindows(concat([packed, plain]), [...windows, windows[0]], { device: await open(), cache });
  });

  test('are bucketed', async () => {
    const dataset = await listsOf(ROWS);
    const batchSampler = bucketByLength(dataset, 'tokens', { maxTokens: 100 });
    const loader = loaderOf(dataset, { device: await open(), batchSampler, padValue: -1 });
    expect(sorted((await checkedLists(loader, ROWS, -1)).flat())).toEqual(range(200));
  });
});
