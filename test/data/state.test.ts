import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { range } from '../conformance/support/rig.ts';
import { checkedEpoch, loaderOf, numbered, SOURCES, sorted } from './support/loading.ts';

const RELEASED = JSON.parse(readFileSync(new URL('./support/released-states.json', import.meta.url), 'utf8'));

async function loaderFor(kind, length, options) {
  const [source, needed] = await SOURCES[kind](length);
  return loaderOf(source, { ...needed, ...options });
}

describe('a state that version 0.1.0 saved', () => {
  test.for(RELEASED)(
    'of $kind with $options goes on as it did there',
    async ({ kind, length, options, state, epochs }) => {
      const loader = await loaderFor(kind, length, options);
      loader.restore(state);
      expect(JSON.stringify(loader.state())).toBe(JSON.stringify(state));
      const [rest, next] = epochs;
      expect((await checkedEpoch(loader)).join(' ')).toBe(rest);
      const unpadded = options.lastBatch === 'pad' ? next : next.replace(',-1', '');
      expect((await checkedEpoch(loader)).join(' ')).toBe(unpadded);
      expect(loader.state().version).toBe(3);
    },
  );

  test('can be resharded', async () => {
    const [{ kind, length, options, state, epochs }] = RELEASED;
    const loader = await loaderFor(kind, length, { ...options, batchSize: 100 });
    loader.restore(state, { reshard: true });
    expect((await checkedEpoch(loader)).join()).toBe(epochs[0].replaceAll(' ', ','));
  });
});

describe.for(['a data set', 'get()'])('resharding %s', (kind) => {
  const stage = fc.record({
    world: fc.integer({ min: 1, max: 4 }),
    batchSize: fc.integer({ min: 1, max: 6 }),
    lastBatch: fc.constantFrom('keep', 'pad', 'drop'),
    uneven: fc.constantFrom('pad', 'drop'),
    steps: fc.nat(4),
  });

  test('any number of times gives the order of an unbroken epoch, each sample once', () =>
    fc.assert(
      fc.asyncProperty(
        fc.nat(50),
        fc.array(stage, { minLength: 1, maxLength: 3 }),
        stage,
        fc.boolean(),
        async (length, stages, last, isWeighted) => {
          const order = {
            shuffle: true,
            seed: 3,
            weights: isWeighted && length > 0 ? range(length, (i) => i + 1) : undefined,
          };
          const unbroken = await loaderFor(kind, length, { ...order, batchSize: 100 });
          const [expected, next] = [
            (await checkedEpoch(unbroken)).flat(),
            (await checkedEpoch(unbroken)).flat(),
          ];
          const seen = [];
          let state = null;
          let loaders = [];
          for (const { world, uneven, steps, ...batching } of [
            ...stages,
            { ...last, lastBatch: 'keep', uneven: 'pad', steps: Infinity },
          ]) {
            loaders = await Promise.all(
              range(world, (rank) =>
                loaderFor(kind, length, { ...order, ...batching, shard: { rank, world, uneven } }),
              ),
            );
            if (state)
              for (const loader of loaders)
                loader.restore(JSON.parse(JSON.stringify(state)), { reshard: true });
            const loops = loaders.map((loader) => loader[Symbol.asyncIterator]());
            const left = loaders[0].length - loaders[0].state().batch;
            for (let step = 0; step < Math.min(steps, left); step++) {
              const batches = await checkedEpoch(
                (await Promise.all(loops.map((loop) => loop.next()))).map(({ value }) => value),
              );
              seen.push(
                ...batches[0]
                  .flatMap((_, row) => batches.map((indices) => indices[row]))
                  .filter((index) => index >= 0),
              );
            }
            state = loaders[0].state();
            for (const loader of loaders) expect(loader.state()).toEqual(state);
            if (steps === Infinity) for (const loop of loops) expect((await loop.next()).done).toBe(true);
          }
          expect(seen).toEqual(expected);
          const following = (await Promise.all(loaders.map((loader) => checkedEpoch(loader)))).flat(2);
          expect(sorted(following.filter((index) => index >= 0))).toEqual(sorted(next));
          expect(loaders[0].state()).not.toHaveProperty('offset');
        },
      ),
      { seed: 4, numRuns: 100 },
    ));

  test("deals out the rest of a batchSampler's batches", async () => {
    const batchSampler = () => range(9, (i) => [i]);
    const saver = await loaderFor(kind, 9, { batchSampler, shard: { rank: 0, world: 2 } });
    for await (const batch of saver) if (batch.index === 1) break;
    const rest = range(3, async (rank) => {
      const loader = await loaderFor(kind, 9, { batchSampler, shard: { rank, world: 3 } });
      loader.restore(saver.state(), { reshard: true });
      return checkedEpoch(loader);
    });
    expect(await Promise.all(rest)).toEqual([
      [[4], [7]],
      [[5], [8]],
      [[6], []],
    ]);
  });
});

test('resharding has to be asked for, and changes nothing else', async () => {
  const dataset = await numbered(10);
  const state = loaderOf(dataset, { batchSize: 2, shuffle: true, seed: 1 }).state();
  const restore = (options, saved = state, how = { reshard: true }) =>
    loaderOf(dataset, { batchSize: 3, shuffle: true, seed: 1, ...options }).restore(saved, how);
  expect(() => restore({}, state, {})).toThrow(/batchSize 2, but this loader has 3; .*reshard: true/);
  expect(() => restore({ seed: 2 })).toThrow(/seed/);
  expect(() => restore({}, { ...state, world: 0 })).toThrow(/state.world/);
  expect(() => restore({}, state, { reshard: 'yes' })).toThrow(TypeError);
  const [two, three] = await Promise.all(
    [2, 3].map((batchSize) => loaderFor('an iterable', 5, { batchSize })),
  );
  expect(() => three.restore(two.state(), { reshard: true })).toThrow(/an iterable cannot be resharded/);
});

describe('a position past the end', () => {
  test('of a known length is refused, and leaves the loader as it was', async () => {
    const loader = loaderOf(await numbered(10), { batchSize: 2, shuffle: true });
    const own = loader.state();
    const other = { ...own, seed: 5 };
    for (const saved of [
      { ...other, batch: 6 },
      { ...other, batch: 3, batchSize: 5 },
      { ...other, version: 2, offset: 11 },
      { ...other, version: 2, offset: 4, batch: 1 },
    ])
      expect(() => loader.restore(saved, { reshard: true })).toThrow(RangeError);
    expect(loader.state()).toEqual(own);
  });

  test.for([
    ['an iterable', { batchSize: 2 }],
    ['get()', { batchSampler: () => [[0], [1], [2]] }],
    ['a data set', { batchSampler: () => [[0], [1], [2]] }],
  ])('of %s fails the loop once that shows', async ([kind, options]) => {
    const loader = await loaderFor(kind, 5, options);
    loader.restore({ ...loader.state(), batch: 3 });
    expect(await checkedEpoch(loader)).toEqual([]);
    loader.restore({ ...loader.state(), batch: 4 });
    await expect(checkedEpoch(loader)).rejects.toThrow(/batch 4, past the end of .* 3 batches/);
  });
});

describe('shuffleBuffer', () => {
  test('never changes for a seed, and differs by epoch', async () => {
    const loader = await loaderFor('an iterable', 10, { batchSize: 10, shuffleBuffer: 4, seed: 1 });
    expect([await checkedEpoch(loader), await checkedEpoch(loader)].join(' ')).toBe(
      '2,1,5,6,4,8,0,9,3,7 3,1,0,4,7,8,6,5,2,9',
    );
    expect(loader.state()).toMatchObject({ version: 3, shuffleBuffer: 4 });
    const other = await loaderFor('an iterable', 10, { batchSize: 10, shuffleBuffer: 5, seed: 1 });
    expect(() => other.restore(loader.state())).toThrow(/shuffleBuffer 4/);
  });

  test('gives each sample once, no earlier than the buffer allows, with padding last, and resumes', () =>
    fc.assert(
      fc.asyncProperty(
        fc.nat(40),
        fc.integer({ min: 1, max: 50 }),
        fc.integer({ min: 1, max: 3 }),
        fc.nat(),
        async (length, shuffleBuffer, world, seed) => {
          const seen = [];
          for (let rank = 0; rank < world; rank++) {
            const loader = await loaderFor('an iterable', length, {
              batchSize: 3,
              shuffleBuffer,
              seed,
              shard: { rank, world, uneven: 'pad' },
            });
            const start = loader.state();
            const batches = await checkedEpoch(loader);
            const indices = batches.flat();
            expect(indices).toHaveLength(Math.ceil(length / world));
            expect(indices.slice(0, -1)).not.toContain(-1);
            for (const [at, index] of indices.entries())
              expect(Math.floor(index / world)).toBeLessThan(at + shuffleBuffer);
            seen.push(...indices.filter((index) => index >= 0));
            const batch = seed % (batches.length + 1);
            loader.restore({ ...start, batch });
            expect(await checkedEpoch(loader)).toEqual(batches.slice(batch));
          }
          expect(sorted(seen)).toEqual(range(length));
        },
      ),
      { seed: 6, numRuns: 60 },
    ));
});
