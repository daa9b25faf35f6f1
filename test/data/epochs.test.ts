// What holds for the samples over several epochs, ranks and parts.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { bucketByLength, concat, mix, openTable } from 'gpu-streams/data';
import { describe, expect, onTestFinished, test } from 'vitest';
import { failureOf, gpuError, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { scratch } from './support/files.ts';
import {
  CACHES,
  checkedEpoch,
  collect,
  datasetOf,
  loaderOf,
  numbered,
  SOURCES,
  sorted,
  valuesOf,
} from './support/loading.ts';
import { viewCases } from './support/view-cases.js';

const RELEASED = JSON.parse(
  readFileSync(new URL('./support/released-view-states.json', import.meta.url), 'utf8'),
);

const ids = (length, from = 0) =>
  datasetOf({ x: { data: Uint32Array.from(range(length, (i) => from + i)) } });
const mixOf = (datasets, weights, options) =>
  mix(
    datasets.map((dataset, i) => ({ dataset, weight: weights[i] })),
    options,
  );
const valuesIn = async (loader) => (await collect(loader, (batch) => valuesOf(batch.data.x))).flat();

/** Every value that some epochs give. */
async function seenIn(source, epochs, options = { batchSize: 64 }) {
  const loader = loaderOf(source, options);
  const seen = new Set();
  for (let epoch = 0; epoch < epochs; epoch++) for (const value of await valuesIn(loader)) seen.add(value);
  await loader.close();
  return seen;
}

/** Lists whose items are all the number of their row. */
async function texts(count, from = 0) {
  const lines = range(count, (i) => JSON.stringify({ x: Array(2 + (i % 5)).fill(from + i) }));
  const table = await openTable(scratch().write('texts.jsonl', lines.join('\n')));
  onTestFinished(() => table.close());
  return table;
}

function windowsOf(tokens, window, stride, from = 0) {
  const path = scratch().write('tokens', Uint32Array.from(range(tokens, (i) => from + i)));
  return datasetOf({ x: { path, dtype: 'u32', window, stride, offset: 0 } });
}

onEachDevice('a state of version 2', ({ open }) => {
  test.for(RELEASED)(
    "of $name ends its epoch as it would have, and then goes on by today's rules",
    async ({ name, state, rest }) => {
      const create = (await viewCases(scratch().folder))[name];
      const epochOf = async (loader) =>
        (await collect(loader, async ({ data }) => (await valuesOf(data.x)).join())).join(' ');
      const onDevice = { device: await open(), ...(!/mapped|buckets/.test(name) && { cache: 'device' }) };
      for (const options of [{}, onDevice]) {
        await using loader = create(options);
        await using unbroken = create(options);
        loader.restore(state);
        expect(loader.state()).toEqual(state);
        expect(await epochOf(loader)).toBe(rest);
        unbroken.restore({ ...unbroken.state(), epoch: 2 });
        expect(await epochOf(loader)).toBe(await epochOf(unbroken));
      }
    },
  );
});

onEachDevice('ranks', ({ open }) => {
  test.for(Object.keys(SOURCES))(
    'over %s get each sample once, no other row, and as many batches',
    async (kind) => {
      const device = await open();
      const shape = fc.tuple(
        fc.nat(20),
        fc.integer({ min: 1, max: 4 }),
        fc.integer({ min: 1, max: 5 }),
        fc.boolean(),
      );
      const property = fc.asyncProperty(shape, async ([length, batchSize, world, isOnDevice]) => {
        const [source, needed] = await SOURCES[kind](length);
        const epochsWith = (lastBatch) =>
          Promise.all(
            range(world, (rank) => {
              const options = {
                ...needed,
                batchSize,
                lastBatch,
                shard: { rank, world },
                ...(isOnDevice && { device }),
              };
              return checkedEpoch(loaderOf(source, options));
            }),
          );
        const [kept, dropped] = [await epochsWith('keep'), await epochsWith('drop')];
        expect(sorted(kept.flat(2))).toEqual(range(length));
        for (const epochs of [kept, dropped])
          expect(new Set(epochs.map((batches) => batches.length)).size).toBe(1);
        expect(dropped.flat().every((batch) => batch.length === batchSize && !batch.includes(-1))).toBe(true);
      });
      await fc.assert(property, { seed: 3, numRuns: 40 });
    },
  );

  test.for(['auto', ...CACHES])('with cache %s, a short one can end on an empty batch', async (cache) => {
    const options = { device: await open(), cache, batchSize: 32, shard: { rank: 1, world: 2 } };
    expect((await checkedEpoch(loaderOf(await numbered(129), options))).map(({ length }) => length)).toEqual([
      32, 32, 0,
    ]);
  });
});

describe('over the epochs, a mix', () => {
  test('gives every sample of every part, each as often as the others', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(fc.integer({ min: 1, max: 30 }), fc.integer({ min: 1, max: 9 })), {
          minLength: 1,
          maxLength: 4,
        }),
        fc.integer({ min: 8, max: 40 }),
        async (parts, length) => {
          const datasets = await Promise.all(parts.map(([size], i) => ids(size, 100 * i)));
          const loader = loaderOf(
            mixOf(
              datasets,
              parts.map(([, weight]) => weight),
              { length },
            ),
            { batchSize: 64 },
          );
          const times = new Map();
          for (let epoch = 0; epoch < 120; epoch++)
            for (const id of await valuesIn(loader)) times.set(id, (times.get(id) ?? 0) + 1);
          for (const [i, [size]] of parts.entries()) {
            const counts = range(size, (sample) => times.get(100 * i + sample) ?? 0);
            expect(Math.min(...counts)).toBeGreaterThan(0);
            expect(Math.max(...counts) - Math.min(...counts)).toBeLessThanOrEqual(2);
          }
        },
      ),
      { seed: 1, numRuns: 15 },
    ));

  test('does so inside other views, and with a part too light for one epoch', async () => {
    const [a, b, c] = [await ids(20), await ids(20, 20), await ids(20, 40)];
    const skewed = () => mixOf([a, b], [4, 1]);
    expect(
      (
        await seenIn(
          skewed().map((sample) => sample),
          3,
        )
      ).size,
    ).toBe(40);
    expect((await seenIn(concat([c, skewed()]), 3)).size).toBe(60);
    expect((await seenIn(mixOf([skewed(), c], [1, 2]), 150)).size).toBe(60);
    expect((await seenIn(mixOf([a, b.select([0, 1])], [100, 1]), 15)).size).toBe(22);

    const documents = mixOf([await texts(20), await texts(20, 20)], [4, 1]);
    expect((await seenIn(documents.pack('x', { length: 2 }), 6)).size).toBe(40);
    const batchSampler = bucketByLength(documents, 'x', { maxTokens: 12 });
    expect((await seenIn(documents, 3, { batchSampler })).size).toBe(40);
  });

  test("keeps to get's samples where the user's own indices or weights choose", async () => {
    const mixed = mixOf([await ids(20), await ids(20, 20)], [4, 1]);
    const first = await seenIn(mixed, 1);
    expect(await seenIn(mixed.select(range(40)), 3)).toEqual(first);
    expect(await seenIn(mixed, 3, { batchSampler: () => [range(40)] })).toEqual(first);
  });

  test('resumes in a later epoch, and ends when it is closed', async () => {
    const mixed = mixOf([await ids(20), await ids(20, 20)], [4, 1]);
    const [loader, resumed] = range(2, () => loaderOf(mixed, { batchSize: 8, shuffle: true, seed: 1 }));
    await valuesIn(loader);
    const state = loader.state();
    resumed.restore({ ...state, batch: 2 });
    expect(await valuesIn(resumed)).toEqual((await valuesIn(loader)).slice(16));
    await mixed.close();
    expect(await failureOf(valuesIn(loader))).toEqual(gpuError('CLOSED'));
  });
});

onEachDevice('over the epochs, a cached mix', ({ open }) => {
  test.for(CACHES)('of windows, or packed, is as on the host with cache %s', async (cache) => {
    const device = await open();
    const [docs, code] = [await texts(20), await texts(20, 20)];
    const packs = [docs, code].map((table) => table.pack('x', { length: 3 }));
    for (const source of [mixOf(packs, [4, 1]), mixOf([docs, code], [4, 1]).pack('x', { length: 3 })]) {
      const [onHost, onDevice] = [
        loaderOf(source, { batchSize: 8 }),
        loaderOf(source, { batchSize: 8, device, cache }),
      ];
      for (let epoch = 0; epoch < 3; epoch++)
        expect(await valuesIn(onDevice)).toEqual(await valuesIn(onHost));
    }
  });
});

describe('the parts of a split share no token', () => {
  async function expectApart(parts, epochs = 1) {
    const tokens = await Promise.all(parts.map((part) => seenIn(part, epochs)));
    const all = tokens.flatMap((set) => [...set]);
    expect(new Set(all).size).toBe(all.length);
    return all;
  }

  test('for windows of any overlap, and only the largest part is short of its size', () =>
    fc.assert(
      fc.asyncProperty(
        fc.integer({ min: 1, max: 9 }),
        fc.integer({ min: 1, max: 9 }),
        fc.nat(),
        fc.boolean(),
        async (window, stride, seed, shuffle) => {
          const windows = await windowsOf(900, window, stride);
          const parts = windows.split([5, windows.length - 12, 0, 7], { seed, shuffle });
          await expectApart(parts);
          const lost = (Math.ceil(window / stride) - 1) * (shuffle ? 3 : 2);
          expect(parts.map(({ length }) => length)).toEqual([5, windows.length - 12 - lost, 0, 7]);
          await expectApart(parts[1].split([0.5, 0.5], { seed, shuffle }));
        },
      ),
      { seed: 2, numRuns: 30 },
    ));

  test('for views of such windows', async () => {
    const [a, b] = [await windowsOf(400, 8, 3), await windowsOf(400, 8, 3, 400)];
    const scattered = a.select(range(200, (i) => (i * 37) % a.length));
    for (const view of [concat([a, b]), scattered, mixOf([a, b], [4, 1]), concat([scattered, b])])
      expect((await expectApart(view.split([0.8, 0.2], { seed: 1 }), 4)).length).toBeGreaterThan(300);
    expect(() => a.select(range(5)).split([0.5, 0.5])).toThrow(/overlap, and are too few/);
  });

  test('for a text and its targets, which start one token later in the same file', async () => {
    const path = scratch().write('tokens', Uint32Array.from(range(401)));
    const field = (offset) => ({ path, dtype: 'u32', window: 4, offset });
    const parts = (await datasetOf({ x: field(0), y: field(4) })).split([0.5, 0.5]);
    const tokensOf = async (part) =>
      (await collect(loaderOf(part, { batchSize: 8 }), ({ data }) => [...data.x, ...data.y])).flat();
    const first = new Set(await tokensOf(parts[0]));
    expect((await tokensOf(parts[1])).filter((token) => first.has(token))).toEqual([]);
  });

  test('for a mix that repeats some samples and leaves out others, in any epoch', async () => {
    const parts = mixOf([await ids(20), await ids(20, 20)], [4, 1]).split([30, 10]);
    expect(parts.map(({ length }) => length)).toEqual([30, 10]);
    expect(await expectApart(parts, 4)).toHaveLength(40);
    const packed = mixOf([await texts(20), await texts(20, 20)], [4, 1]).pack('x', { length: 2 });
    await expectApart(packed.split([0.7, 0.3]), 4);
  });
});

test("bucketByLength follows the loader's seed, its own, and both", async () => {
  const table = await texts(40);
  const orderOf = async (own, seed) => {
    const batchSampler = bucketByLength(table, 'x', { maxTokens: 16, seed: own });
    return (await collect(loaderOf(table, { batchSampler, seed }), ({ indices }) => indices)).join(' ');
  };
  const orders = [
    await orderOf(),
    await orderOf(undefined, 1),
    await orderOf(undefined, 2),
    await orderOf(1, 2),
    await orderOf(1, 3),
  ];
  expect(new Set(orders).size).toBe(5);
  expect(await orderOf(1)).toBe(orders[1]);
});

test('concat joins twenty thousand parts one at a time, and ends when any of them is closed', async () => {
  const [first, numbers] = [await ids(1), await ids(100)];
  let all = first;
  for (let i = 1; i < 20_000; i++) all = concat([all, numbers.select([i % 100])]);
  expect(await valuesIn(loaderOf(all, { batchSize: 4096 }))).toEqual(range(20_000, (i) => i % 100));
  await first.close();
  expect(await failureOf(all.get(5))).toEqual(gpuError('CLOSED'));
});

test('strings and bytes that are declared are checked, copied, and there in an empty batch', async () => {
  const fields = { name: { dtype: 'string', shape: [] }, body: { dtype: 'bytes', shape: [] } };
  const body = new Uint8Array(1);
  const source = { length: 3, fields, get: (index) => ({ name: `n${index}`, body: body.fill(index) }) };
  const extras = (options) => collect(loaderOf(source, options), ({ extra }) => extra);
  expect(await extras({ batchSize: 3 })).toEqual([
    { name: ['n0', 'n1', 'n2'], body: range(3, (i) => Uint8Array.of(i)) },
  ]);
  expect((await extras({ batchSize: 1, shard: { rank: 1, world: 2 } })).at(-1)).toEqual({
    name: [],
    body: [],
  });
  source.get = () => ({ name: 7, body });
  await expect(extras({ batchSize: 3 })).rejects.toThrow(/name of sample 0 to be a string/);
});
