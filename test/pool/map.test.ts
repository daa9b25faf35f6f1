import { getEventListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { eventually, failureOf, range, staysPending } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { heapUsed } from '../support/heap.ts';
import { collect, countingSource, gatedJobs } from './support.ts';

const boom = new Error('boom');
const same = (item) => item;

onEachDevice('pool.map', ({ open }) => {
  async function setUp(streams) {
    const device = await open();
    return { device, pool: device.createPool({ streams }), jobs: gatedJobs() };
  }

  test.for([
    { ordered: undefined, expected: ['r0', 'r1', 'r2'] },
    { ordered: false, expected: ['r2', 'r0', 'r1'] },
  ])('with ordered $ordered gives $expected', async ({ ordered, expected }) => {
    const { pool, jobs } = await setUp(3);
    const results = collect(pool.map([0, 1, 2], jobs.work, { ordered }));
    await jobs.finish(2, 0, 1);
    expect(await results).toEqual(expected);
  });

  test('numbers the items, and takes an empty source', async () => {
    const { pool } = await setUp(2);
    expect(await collect(pool.map('abc', (item, _, { index }) => item + index))).toEqual(['a0', 'b1', 'c2']);
    expect(await collect(pool.map([], same))).toEqual([]);
  });

  test('answers calls of next that overlap, in order', async () => {
    const { pool } = await setUp(2);
    const results = pool.map([7, 8, 9], same);
    const steps = await Promise.all(range(5, () => results.next()));
    expect(steps.map(({ done, value }) => (done ? 'done' : value))).toEqual([7, 8, 9, 'done', 'done']);
  });

  test('stays prefetch items ahead of a slow consumer, and every item is intact', async () => {
    const { device, pool } = await setUp(4);
    const source = countingSource();
    const stamp = (item, stream) => {
      const batch = device.alloc('u32', 16);
      stream.fill(batch, item);
      return batch;
    };
    const results = pool.map(source, stamp, { prefetch: 2, onDiscard: (batch) => batch.close() });
    await nextTurn();
    expect(source.calls.next).toBe(0);
    let taken = 0;
    for await (using batch of results) {
      await pool.onIdle();
      expect(await device.defaultStream.read(batch)).toEqual(new Uint32Array(16).fill(taken++));
      expect(source.calls.next).toBe(taken + 2);
      expect(device.stats().liveBytes).toBeLessThanOrEqual(3 * 64);
      if (taken === 30) break;
    }
    await eventually(() => device.stats().liveBytes).toBe(0);
  });

  test('takes a source that refills one array, even when other jobs make it wait', async () => {
    const { device, pool, jobs } = await setUp(2);
    for (const value of ['a', 'b']) pool.run((stream, context) => jobs.work(value, stream, context));
    function* refilled() {
      const array = new Uint32Array(1);
      for (let i = 0; i < 50; i++) yield array.fill(i);
    }
    const results = collect(
      pool.map(refilled(), (array, stream) => {
        using x = device.alloc('u32', 1);
        stream.write(x, array);
        return stream.read(x);
      }),
    );
    await jobs.finish('a', 'b');
    expect((await results).map(([value]) => value)).toEqual(range(50));
  });

  test('gives a finished result while the source is stalled', async () => {
    const { pool } = await setUp(4);
    expect(await pool.map(countingSource(1), same).next()).toEqual({ done: false, value: 0 });
  });

  test('throws a failed job in its turn, pulls no more and closes the source', async () => {
    const { pool, jobs } = await setUp(3);
    const source = countingSource();
    const results = pool.map(source, jobs.work, jobs.options);
    const first = results.next();
    await jobs.fail(1, boom);
    await jobs.finish(2);
    await eventually(() => pool.running).toBe(1);
    await jobs.finish(0);
    expect((await first).value).toBe('r0');
    expect(await failureOf(results.next())).toBe(boom);
    expect((await results.next()).done).toBe(true);
    expect([source.calls, jobs.discarded]).toEqual([{ next: 3, return: 1 }, ['r1', 'r2']]);
  });

  test("throws the source's error after the results before it", async () => {
    const { pool } = await setUp(4);
    async function* failing() {
      yield* [1, 2];
      throw boom;
    }
    const results = pool.map(failing(), (item, stream) => stream.record().then(() => item));
    expect([(await results.next()).value, (await results.next()).value]).toEqual([1, 2]);
    expect(await failureOf(results.next())).toBe(boom);
  });

  test.for([
    { when: 'before the first item', length: 9, take: 0 },
    { when: 'after three items', length: 9, take: 3 },
    { when: 'while the source is stalled', length: 3, take: 3 },
  ])('leaving $when closes the source once', async ({ length, take }) => {
    const { pool } = await setUp(2);
    const source = countingSource(length);
    const results = pool.map(source, same);
    for (let i = 0; i < take; i++) await results.next();
    await Promise.all([results.return(), results.return()]);
    expect([source.calls.return, (await results.next()).done]).toEqual([1, true]);
  });

  test('leaving aborts the jobs in hand without waiting, and hands back what they held', async () => {
    const { pool, jobs } = await setUp(2);
    const results = pool.map(range(9), jobs.work, { ...jobs.options, prefetch: 4 });
    const waiting = results.next();
    await jobs.finish(1);
    await eventually(() => pool.queued).toBe(1);
    await results.return();
    expect((await waiting).done).toBe(true);
    expect([jobs.signalOf(0).aborted, pool.running, jobs.dropped, jobs.discarded]).toEqual([
      true,
      2,
      [3],
      ['r1'],
    ]);
    await jobs.finish(0, 2);
    await pool.onIdle();
    expect(jobs.discarded).toEqual(['r1', 'r0', 'r2']);
  });

  test("break waits for a generator's clean-up, and throws its error", async () => {
    const { pool } = await setUp(1);
    function* untidy() {
      try {
        yield* range(9);
      } finally {
        // biome-ignore lint/correctness/noUnsafeFinally: this is the failure under test
        throw boom;
      }
    }
    const results = pool.map(untidy(), same);
    await results.next();
    expect(await failureOf(results.return())).toBe(boom);
  });

  test('an abort ends a wait on a stalled source, whose late item is dropped', async () => {
    const { pool, jobs } = await setUp(2);
    const controller = new AbortController();
    let resume: (item: string) => void;
    async function* late() {
      yield await new Promise((resolve) => {
        resume = resolve;
      });
    }
    const results = collect(pool.map(late(), jobs.work, { ...jobs.options, signal: controller.signal }));
    expect(await staysPending(results)).toBe(true);
    controller.abort(boom);
    expect(await failureOf(results)).toBe(boom);
    resume('late');
    await eventually(() => jobs.dropped).toEqual(['late']);
    expect(await failureOf(collect(pool.map([1], jobs.work, { signal: controller.signal })))).toBe(boom);
    expect(jobs.started).toEqual([]);
  });

  test('100,000 items under one signal keep the heap flat and leave no listener', async () => {
    const { pool } = await setUp(4);
    const { signal } = new AbortController();
    const heap = [];
    for await (const item of pool.map(Array(100_000).keys(), same, { signal })) {
      if (item === 10_000 || item === 99_000) heap.push(heapUsed());
    }
    expect(heap[1] - heap[0]).toBeLessThan(1e6);
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });

  test('every item taken is delivered, dropped or discarded exactly once', async () => {
    const device = await open();
    const scenarios = fc.record({
      streams: fc.integer({ min: 1, max: 3 }),
      prefetch: fc.integer({ min: 1, max: 5 }),
      ordered: fc.boolean(),
      isAsync: fc.boolean(),
      take: fc.nat(12),
      turns: fc.array(fc.nat(2), { maxLength: 10 }),
    });
    const accountsForAll = async ({ streams, prefetch, ordered, isAsync, take, turns }) => {
      await using pool = device.createPool({ streams });
      const [taken, delivered, returned] = [[], [], []];
      function* items() {
        for (const item of turns.keys()) yield taken[taken.push(item) - 1];
      }
      async function* asyncItems() {
        yield* items();
      }
      const work = async (item) => {
        for (let turn = 0; turn < turns[item]; turn++) await nextTurn();
        return item;
      };
      const giveBack = (item) => returned.push(item);
      const options = { prefetch, ordered, onDrop: giveBack, onDiscard: giveBack };
      for await (const item of pool.map(isAsync ? asyncItems() : items(), work, options)) {
        if (delivered.push(item) > take) break;
        expect(taken.length - delivered.length).toBeLessThanOrEqual(prefetch);
      }
      await pool.onIdle();
      expect(delivered).toHaveLength(Math.min(take + 1, turns.length));
      expect([...delivered, ...returned].sort((a, b) => a - b)).toEqual(taken);
      if (ordered) expect(delivered).toEqual(range(delivered.length));
    };
    await fc.assert(fc.asyncProperty(scenarios, accountsForAll), { seed: 4, numRuns: 200 });
  });

  test('refuses bad arguments at the call, and a broken iterator in the loop', async () => {
    const { pool } = await setUp(1);
    for (const items of [undefined, null, 3, {}])
      expect(() => pool.map(items, same)).toThrow(/items to be an iterable/);
    expect(() => pool.map([], same, { prefetch: 0 })).toThrow(RangeError);
    for (const options of [{ ordered: 'no' }, { onDrop: 1 }])
      expect(() => pool.map([], same, options)).toThrow(TypeError);
    const broken = { [Symbol.asyncIterator]: () => ({ next: async () => undefined }) };
    expect(await failureOf(collect(pool.map(broken, same)))).toBeInstanceOf(TypeError);
  });
});
