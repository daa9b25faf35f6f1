import fc from 'fast-check';
import { DataLoader } from 'gpu-streams/data';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { range } from '../conformance/support/rig.ts';
import { runScript } from '../support/child.ts';
import { npy, scratch } from './support/files.ts';
import { checkedEpoch, datasetOf, loaderOf, numbered, rowOf, SOURCES, sorted } from './support/loading.ts';

const firstBatch = async (loader) => {
  for await (const batch of loader) return batch;
};

describe('shuffling', () => {
  test('never changes, since saved states rely on it', async () => {
    const loader = loaderOf(await numbered(10), { batchSize: 10, shuffle: true, seed: 1 });
    expect([await checkedEpoch(loader), await checkedEpoch(loader)].join(' ')).toBe(
      '2,5,6,3,1,0,9,4,8,7 4,8,6,3,7,2,5,9,0,1',
    );
    expect(JSON.stringify(loader.state())).toBe(
      '{"version":3,"epoch":2,"batch":0,"dataset":"0949279f089b0ee7","shuffle":true,"seed":1,"batchSize":10,"lastBatch":"keep","world":1,"uneven":"keep"}',
    );

    const huge = { length: 2 ** 40 + 1, fields: {}, get: () => ({}) };
    const options = { batchSize: 3, shuffle: true, seed: 2 ** 53 - 1, shard: { rank: 2, world: 5 } };
    expect((await firstBatch(loaderOf(huge, options))).indices.join()).toBe(
      '635150830264,904780174768,1068229164296',
    );
  });

  test('differs by epoch, and repeats in a new process whatever the prefetch', async () => {
    const script = new URL('./support/print-order.js', import.meta.url);
    const [one, other] = await Promise.all([1, 9].map((prefetch) => runScript(script, { args: [prefetch] })));
    expect(one.stdout, one.stderr).toBe(other.stdout);
    const epochs = JSON.parse(one.stdout);
    expect(new Set(epochs.map(String)).size).toBe(3);
    for (const order of epochs) expect(sorted(order)).toEqual(range(50));
  });

  test('is the same for any number of threads, and for get()', async () => {
    const options = { batchSize: 3000, shuffle: true, seed: 4 };
    const [source] = await SOURCES['get()'](7000);
    const expected = await checkedEpoch(loaderOf(source, options));
    for (const gatherThreads of [1, 2, 7]) {
      expect(await checkedEpoch(loaderOf(await numbered(7000), { ...options, gatherThreads }))).toEqual(
        expected,
      );
    }
  });

  test('makes each order of four samples equally likely', async () => {
    const loader = loaderOf(
      { length: 4, fields: {}, get: () => ({}) },
      { batchSize: 4, shuffle: true, seed: 0, prefetch: 0 },
    );
    const counts = {};
    for (let epoch = 0; epoch < 2400; epoch++) {
      const { indices } = await firstBatch(loader);
      counts[indices] = (counts[indices] ?? 0) + 1;
    }
    const chiSquared = Object.values(counts).reduce((sum, count) => sum + (count - 100) ** 2 / 100, 0);
    expect(Object.keys(counts)).toHaveLength(24);
    expect(chiSquared).toBeLessThan(49.7); // One fair shuffle in a thousand is past this.
  });

  test('of 100 million samples takes no memory, and draws from all of them', async () => {
    const before = process.memoryUsage().rss;
    const source = { length: 1e8, fields: {}, get: () => ({}) };
    const { indices } = await firstBatch(loaderOf(source, { batchSize: 1000, shuffle: true, seed: 1 }));
    expect(process.memoryUsage().rss - before).toBeLessThan(5e7);
    expect(new Set(indices.map((index) => Math.floor(index / 2e6))).size).toBe(50);
  });
});

describe.for(Object.keys(SOURCES))('%s', (kind) => {
  const loaderFor = async (length, options) => {
    const [source, needed] = await SOURCES[kind](length);
    return loaderOf(source, { ...needed, ...options });
  };
  const canShuffle = kind !== 'an iterable';
  const batching = fc.record({
    length: fc.nat(40),
    world: fc.integer({ min: 1, max: 5 }),
    uneven: fc.constantFrom('pad', 'drop'),
    batchSize: fc.integer({ min: 1, max: 9 }),
    lastBatch: fc.constantFrom('keep', 'drop', 'pad'),
    shuffle: canShuffle ? fc.boolean() : fc.constant(false),
    seed: fc.nat(),
    prefetch: fc.nat(5),
  });

  test('gives every rank as many batches, and each sample at most once', () =>
    fc.assert(
      fc.asyncProperty(batching, async ({ length, world, uneven, ...options }) => {
        const { batchSize, lastBatch } = options;
        const share = (uneven === 'pad' ? Math.ceil : Math.floor)(length / world);
        const sizes = range(Math.floor(share / batchSize), () => batchSize);
        if (share % batchSize && lastBatch !== 'drop')
          sizes.push(lastBatch === 'pad' ? batchSize : share % batchSize);
        const seen = [];
        for (let rank = 0; rank < world; rank++) {
          const loader = await loaderFor(length, { ...options, shard: { rank, world, uneven } });
          const batches = await checkedEpoch(loader);
          expect(batches.map((indices) => indices.length)).toEqual(sizes);
          expect(loader.length).toBe(canShuffle ? sizes.length : undefined);
          seen.push(...batches.flat().filter((index) => index >= 0));
        }
        const taken = lastBatch === 'drop' ? sizes.length * batchSize : share;
        expect([seen.length, new Set(seen).size]).toEqual(range(2, () => Math.min(length, taken * world)));
      }),
      { seed: 1, numRuns: 120 },
    ));

  test('resumes with exactly the rest of an unbroken run', () =>
    fc.assert(
      fc.asyncProperty(batching, fc.nat(), async ({ length, world, uneven, ...rest }, stop) => {
        const options = { ...rest, shard: { rank: world - 1, world, uneven } };
        const [unbroken, broken, resumed] = await Promise.all(range(3, () => loaderFor(length, options)));
        const [, second, third] = [
          await checkedEpoch(unbroken),
          await checkedEpoch(unbroken),
          await checkedEpoch(unbroken),
        ];

        await checkedEpoch(broken);
        const taken = stop % (second.length + 1);
        if (taken > 0) for await (const batch of broken) if (batch.index + 1 === taken) break;
        resumed.restore(JSON.parse(JSON.stringify(broken.state())));
        expect(resumed.epoch).toBe(1);
        expect([await checkedEpoch(resumed), await checkedEpoch(resumed)]).toEqual([
          second.slice(taken),
          third,
        ]);
      }),
      { seed: 2, numRuns: 80 },
    ));
});

describe('shards', () => {
  test.for([
    [103, 'pad', 103],
    [103, 'drop', 100],
    [3, 'pad', 3],
    [3, 'drop', 0],
  ])('of %i samples in unequal files, with %s, keep step at a barrier', async ([length, uneven, covered]) => {
    const { write } = scratch();
    const paths = [range(length).slice(0, 1), [], range(length).slice(1)].map((indices, i) =>
      write(
        `${i}.npy`,
        npy('<u4', [indices.length, 3], Uint32Array.from(indices.flatMap((index) => rowOf(index)))),
      ),
    );
    const dataset = await datasetOf({ x: paths });
    const loops = range(4, (rank) =>
      loaderOf(dataset, { batchSize: 5, shuffle: true, seed: 1, shard: { rank, world: 4, uneven } })[
        Symbol.asyncIterator
      ](),
    );
    const seen = [];
    for (;;) {
      const steps = await Promise.all(loops.map((loop) => loop.next()));
      expect(new Set(steps.map(({ done }) => done)).size).toBe(1);
      if (steps[0].done) break;
      seen.push(
        ...(await checkedEpoch(steps.map(({ value }) => value))).flat().filter((index) => index >= 0),
      );
    }
    expect([seen.length, new Set(seen).size]).toEqual([covered, covered]);
  });

  test("come from the innermost launcher's variables", () => {
    onTestFinished(() => vi.unstubAllEnvs());
    for (const name of ['RANK', 'OMPI_COMM_WORLD_RANK', 'SLURM_PROCID']) vi.stubEnv(name, undefined);
    const shardWith = (variables) => {
      for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
      const { rank, world } = new DataLoader([], { fields: {}, batchSize: 1, shard: 'env' }).shard;
      return [rank, world];
    };
    expect(shardWith({})).toEqual([0, 1]);
    expect(shardWith({ SLURM_PROCID: '1', SLURM_NTASKS: '2' })).toEqual([1, 2]);
    expect(shardWith({ OMPI_COMM_WORLD_RANK: '0', OMPI_COMM_WORLD_SIZE: '4' })).toEqual([0, 4]);
    expect(shardWith({ RANK: '7', WORLD_SIZE: '8' })).toEqual([7, 8]);
    expect(() => shardWith({ RANK: '8' })).toThrow(/RANK to be an integer from 0 to 7/);
    expect(() => shardWith({ WORLD_SIZE: undefined })).toThrow(/WORLD_SIZE/);
  });
});

describe('state', () => {
  const options = { batchSize: 2, shuffle: true, seed: 1 };

  test('counts the current batch, while a break still moves the loader to the next epoch', async () => {
    const loader = loaderOf(await numbered(10), options);
    for await (const batch of loader) {
      expect([loader.epoch, batch.epoch, loader.state().batch]).toEqual([0, 0, batch.index + 1]);
      if (batch.index === 2) break;
    }
    expect([loader.epoch, loader.state()]).toMatchObject([1, { epoch: 0, batch: 3 }]);
    expect(await checkedEpoch(loader)).toHaveLength(5);
    expect(loader.state()).toMatchObject({ epoch: 2, batch: 0 });
  });

  test('carries a random seed to a loader that has none', async () => {
    const [saver, resumer] = [await numbered(30), await numbered(30)].map((dataset) =>
      loaderOf(dataset, { ...options, seed: undefined }),
    );
    resumer.restore(saver.state());
    expect(await checkedEpoch(resumer)).toEqual(await checkedEpoch(saver));
  });

  test('fits the same rows in another file, and nothing else', async () => {
    const dataset = await numbered(10);
    const state = loaderOf(dataset, options).state();
    const restore = (source, changes, saved = state) =>
      loaderOf(source, { ...options, ...changes }).restore(saved);
    const values = Uint32Array.from(range(30, (i) => i + 1));
    restore(await datasetOf({ x: scratch().write('x.npy', npy('<u4', [10, 3], values)) }), { prefetch: 1 });

    for (const other of [
      await numbered(11),
      await datasetOf({ x: { data: values.reverse(), shape: [10, 3] } }),
    ]) {
      expect(() => restore(other, {})).toThrow('another data set');
    }
    expect(() => restore(dataset, { seed: 2 })).toThrow('seed 1, but this loader has 2');
    expect(() => restore(dataset, { batchSize: 3 })).toThrow('batchSize');
    expect(() => restore(dataset, { shard: { rank: 0, world: 2 } })).toThrow('world');
    expect(() => restore(dataset, { shuffle: false })).toThrow('shuffle');
    expect(() => restore(dataset, {}, { ...state, version: 2 })).toThrow('version');
    expect(() => restore(dataset, {}, { ...state, batch: 6 })).toThrow(RangeError);
    expect(() => restore(dataset, {}, null)).toThrow(TypeError);
  });
});
