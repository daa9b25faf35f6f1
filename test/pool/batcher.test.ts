import { inspect } from 'node:util';
import fc from 'fast-check';
import { Batcher } from 'gpu-streams';
import { expect, test } from 'vitest';
import { eventually, failureOf, gpuError, held, range, staysPending } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';

const outcomesOf = async (runs) =>
  (await Promise.allSettled(runs)).map((outcome) => outcome.value ?? outcome.reason.message);

onEachDevice('pool.batcher', ({ open }) => {
  /** A batcher on one stream that doubles numbers on their way through the device, and logs its batches. */
  async function setUp(options = {}, inspectBatch = () => {}) {
    const device = await open();
    const pool = device.createPool({ streams: 1 });
    const batches = [];
    const batcher = pool.batcher(
      async (items, stream, context) => {
        batches.push(items);
        await inspectBatch(items, stream, context);
        using buffer = device.alloc('i32', items.length);
        stream.write(buffer, Int32Array.from(items));
        return [...(await stream.read(buffer))].map((item) => 2 * item);
      },
      { maxSize: 4, ...options },
    );
    const occupy = () =>
      new Promise((resolve) => pool.run((stream) => resolve(held(stream))).catch(() => {}));
    return { device, pool, batcher, batches, occupy };
  }

  test('answers a lone item at once, and puts the items of one loop together', async () => {
    const { batcher, batches } = await setUp();
    expect(await batcher.run(21)).toBe(42);
    expect(await Promise.all(range(6, (item) => batcher.run(item)))).toEqual([0, 2, 4, 6, 8, 10]);
    expect(batches).toEqual([[21], [0, 1, 2, 3], [4, 5]]);
  });

  test('ends a batch before its count times its largest size would pass maxCost', async () => {
    const { batcher, batches } = await setUp({ sizeOf: (item) => item, maxCost: 12 });
    const items = [1, 1, 1, 1, 4, 2, 3, 1, 12, 0, 6, 2, 7];
    expect(await Promise.all(items.map((item) => batcher.run(item)))).toEqual(items.map((item) => 2 * item));
    expect(batches).toEqual([[1, 1, 1, 1], [4, 2, 3], [1], [12], [0, 6], [2], [7]]);
  });

  test('refuses an item whose size is too large or cannot be had, and no other', async () => {
    const { batcher, batches } = await setUp({ sizeOf: (item) => item.valueOf(), maxCost: 12 });
    expect(await outcomesOf([1, 13, Number.NaN, null, 2].map((item) => batcher.run(item)))).toEqual([
      2,
      "Expected the item's size to be an integer from 0 to 12, but got 13",
      expect.stringMatching(/but got NaN/),
      expect.stringMatching(/valueOf/),
      4,
    ]);
    expect(batches).toEqual([[1, 2]]);
    await expect(setUp({ maxCost: 12 })).rejects.toThrow(/sizeOf to be given with maxCost/);
    await expect(setUp({ sizeOf: Number })).rejects.toThrow(/maxCost to be a number/);
  });

  test('counts the items and batches that its work was given, and their wait', async () => {
    const { batcher, occupy } = await setUp();
    const before = batcher.stats();
    const gate = await occupy();
    const leaving = new AbortController();
    const start = performance.now();
    const runs = [...range(5, (item) => batcher.run(item)), failureOf(batcher.run(5, leaving))];
    const allJoined = performance.now();
    await new Promise((resolve) => setTimeout(resolve, 10));
    leaving.abort();
    const shortest = performance.now() - allJoined;
    gate.release();
    await Promise.all(runs);
    const { waitMs, ...counts } = batcher.stats();
    expect([before, counts]).toEqual([
      { items: 0, batches: 0, waitMs: 0 },
      { items: 5, batches: 2 },
    ]);
    expect(waitMs).toBeGreaterThanOrEqual(5 * shortest);
    expect(waitMs).toBeLessThanOrEqual(5 * (performance.now() - start));
  });

  test('lets items join for as long as the batch waits for a stream', async () => {
    const { batcher, batches, occupy } = await setUp();
    const gate = await occupy();
    const runs = [];
    for (const item of range(5)) {
      runs.push(batcher.run(item));
      await new Promise(setImmediate);
    }
    expect(inspect(batcher)).toBe('Batcher <up to 4 items, 5 queued>');
    gate.release();
    expect(await Promise.all(runs)).toEqual([0, 2, 4, 6, 8]);
    expect([batches, batcher.queued]).toEqual([[[0, 1, 2, 3], [4]], 0]);
  });

  test('refuses items past maxQueued, until there is room', async () => {
    const { batcher, occupy } = await setUp({ maxQueued: 2 });
    const gate = await occupy();
    const runs = [batcher.run(1), batcher.run(2)];
    expect(await failureOf(batcher.run(3))).toEqual(gpuError('OVERFLOW'));
    gate.release();
    expect([await Promise.all(runs), await batcher.run(3)]).toEqual([[2, 4], 6]);
  });

  test('takes an aborted item out of its batch, and an abandoned batch out of the pool', async () => {
    const { pool, batcher, batches, occupy } = await setUp({ maxSize: 2 });
    const gate = await occupy();
    const leaving = new AbortController();
    const runs = [1, 2, 3].map((item) => batcher.run(item, item === 2 ? {} : leaving));
    leaving.abort(new Error('left'));
    expect([pool.queued, batcher.queued]).toEqual([1, 1]);
    runs.push(batcher.run(4), batcher.run(5, leaving));
    gate.release();
    expect(await outcomesOf(runs)).toEqual(['left', 4, 'left', 8, 'left']);
    expect(batches).toEqual([[2], [4]]);
  });

  test.for([
    { leaving: [1], outcomes: ['left', 4], aborted: false, discarded: [2] },
    { leaving: [1, 2], outcomes: ['left', 'left'], aborted: true, discarded: [2, 4] },
  ])('when callers $leaving leave a running batch, discards their results', async (wanted) => {
    const discarded = [];
    let running: { gate; signal };
    const { batcher } = await setUp(
      { onDiscard: (result) => discarded.push(result) },
      (_, stream, { signal }) => {
        running = { gate: held(stream), signal };
      },
    );
    const controller = new AbortController();
    const outcomes = outcomesOf(
      [1, 2].map((item) => batcher.run(item, wanted.leaving.includes(item) ? controller : {})),
    );
    await eventually(() => running).toBeDefined();
    controller.abort(new Error('left'));
    expect(running.signal.aborted).toBe(wanted.aborted);
    running.gate.release();
    expect(await outcomes).toEqual(wanted.outcomes);
    await batcher.close();
    await eventually(() => discarded).toEqual(wanted.discarded);
  });

  test('fails only the items that make a batch fail', async () => {
    const { batcher } = await setUp({ maxSize: 8 }, (items, stream) => {
      if (items.includes(-1)) throw new Error('thrown');
      if (items.includes(-2)) stream.addCallback(() => Promise.reject(new Error('in a command')));
    });
    const expected = (item) => ({ '-1': 'thrown', '-2': 'in a command' })[item] ?? 2 * item;
    const property = fc.asyncProperty(
      fc.array(fc.integer({ min: -2, max: 9 }), { maxLength: 20 }),
      async (items) => {
        expect(await outcomesOf(items.map((item) => batcher.run(item)))).toEqual(items.map(expected));
        expect(batcher.queued).toBe(0);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  test('rejects an item whose result is an Error, with no second try', async () => {
    const { pool } = await setUp();
    let calls = 0;
    const answer = (items) => items.map((item) => (item ? ++calls : new Error('zero')));
    const batcher = pool.batcher(answer, { maxSize: 3 });
    expect(await outcomesOf([7, 0, 7].map((item) => batcher.run(item)))).toEqual([1, 'zero', 2]);
  });

  test.for([[[1]], [undefined], [new Float32Array(2)]])(
    'refuses %o as the results of two items',
    async ([results]) => {
      const { pool } = await setUp();
      const batcher = pool.batcher(() => results, { maxSize: 2 });
      const message = expect.stringContaining('an array with a result for each of its 2 items');
      expect(await outcomesOf([batcher.run(1), batcher.run(2)])).toEqual([message, message]);
    },
  );

  test('close waits for the accepted items and refuses others', async () => {
    const { pool, batcher, occupy } = await setUp();
    const gate = await occupy();
    const accepted = batcher.run(1);
    const closing = batcher.close();
    expect(await failureOf(batcher.run(2))).toEqual(gpuError('CLOSED'));
    expect(await staysPending(closing)).toBe(true);
    gate.release();
    await closing;
    expect([await accepted, batcher.closed, pool.closed]).toEqual([2, true, false]);
  });

  test('follows the closing of its pool', async () => {
    const { pool, batcher, occupy } = await setUp();
    const gate = await occupy();
    const waiting = failureOf(batcher.run(1));
    const closing = pool.close({ cancelPending: true });
    expect([await waiting, await failureOf(batcher.run(2))]).toEqual([
      gpuError('CANCELLED'),
      gpuError('CLOSED'),
    ]);
    expect(batcher.queued).toBe(0);
    gate.release();
    await closing;
  });

  test('reports a job that waits for a batch on the only stream, and spares the other callers', async () => {
    const { pool, batcher } = await setUp();
    const inside = pool.run(async () => {
      await new Promise(setImmediate);
      return [await failureOf(batcher.run(1)), await failureOf(batcher.close())];
    });
    const outside = batcher.run(2);
    expect([await inside, await outside]).toEqual([[gpuError('DEADLOCK'), gpuError('DEADLOCK')], 4]);
  });

  test('lets the event loop turn while callers are served', async () => {
    const { batcher } = await setUp({ maxSize: 50 });
    let served = 0;
    let servedAtTurn = Infinity;
    const serve = () => {
      if (served++ === 0) setImmediate(() => (servedAtTurn = served));
      for (const end = performance.now() + 0.2; performance.now() < end; );
    };
    await Promise.all(range(50, (item) => batcher.run(item).then(serve)));
    expect(servedAtTurn).toBeLessThan(25);
  });

  test('refuses bad arguments', async () => {
    const { pool, batcher } = await setUp();
    expect(() => pool.batcher(() => [])).toThrow(/maxSize to be a number/);
    expect(() => pool.batcher(() => [], { maxSize: 0 })).toThrow(RangeError);
    expect(() => pool.batcher(() => [], { maxSize: 1, maxQueued: 1.5 })).toThrow(/maxQueued/);
    expect(() => pool.batcher(null, { maxSize: 1 })).toThrow(/work to be a function/);
    expect(() => new Batcher()).toThrow(/use pool.batcher/);
    expect(await failureOf(batcher.run(1, { signal: 1 }))).toBeInstanceOf(TypeError);
  });
});
