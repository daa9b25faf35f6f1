import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { Pipeline } from 'gpu-streams';
import { expect, test } from 'vitest';
import { eventually, failureOf, gpuError, held, range, staysPending } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { testKernels } from '../support/kernels.ts';
import { collect, countingSource } from './support.ts';

const windowsOf = (items, size, step) =>
  range(Math.max(0, Math.floor((items.length - size) / step) + 1), (i) =>
    items.slice(i * step, i * step + size),
  );
const batchesOf = (items, size) =>
  range(Math.ceil(items.length / size), (i) => items.slice(i * size, (i + 1) * size));
const total = (numbers) => numbers.reduce((a, b) => a + b, 0);

onEachDevice('pool.pipeline', ({ open }) => {
  /** Stages over buffers of `length` equal numbers. None closes anything, and `made` has all their buffers. */
  async function setUp({ length = 1, streams = 4, ...options } = {}) {
    const device = await open(options);
    const { sum } = await testKernels(device);
    const made = [];
    const filled = (value, stream) => {
      const buffer = device.alloc('u32', length);
      made.push(buffer);
      stream.fill(buffer, value);
      return buffer;
    };
    const pool = device.createPool({ streams });
    return {
      device,
      pool,
      made,
      filled,
      added: (buffers, stream) =>
        buffers.reduce(
          (a, b) => {
            stream.launch(sum, { threads: length }, [a, a, b, length]);
            return a;
          },
          filled(0, stream),
        ),
      read: async (buffer, stream = device.defaultStream) => (await stream.read(buffer))[0],
      async expectAllClosed() {
        await pool.onIdle();
        await device.synchronize();
        expect([made.filter(({ closed }) => !closed), device.stats().liveBytes]).toEqual([[], 0]);
      },
    };
  }

  test('gives what the same steps give on an array, and closes every buffer, wherever it is left', async () => {
    const { pool, filled, added, read, expectAllClosed } = await setUp();
    const small = fc.integer({ min: 1, max: 4 });
    const step = fc.tuple(
      fc.constantFrom('window', 'batch', 'filter', 'same', 'view', 'newest'),
      small,
      small,
    );
    const keep = (size) => (_, index) => index % (size + 1) !== 1;
    const onDevice = {
      window: (stages, size, by) => stages.window(size, by).map(added),
      batch: (stages, size) => stages.batch(size).map(added),
      filter: (stages, size) => stages.filter(keep(size)),
      same: (stages) => stages.map((x) => ({ nested: [{ x }, x] })).map(({ nested }) => nested[0].x),
      view: (stages) => stages.map((x) => x.subarray()),
      newest: (stages, size) => stages.window(size).map((buffers) => buffers.at(-1)),
    };
    const onHost = {
      window: (items, size, by) => windowsOf(items, size, by).map(total),
      batch: (items, size) => batchesOf(items, size).map(total),
      filter: (items, size) => items.filter(keep(size)),
      same: (items) => items,
      view: (items) => items,
      newest: (items, size) => items.slice(size - 1),
    };
    const build = (kinds, start, steps) =>
      steps.reduce((at, [kind, ...args]) => kinds[kind](at, ...args), start);

    const inputs = [fc.nat(30), fc.array(step, { maxLength: 4 }), small, fc.integer({ min: 1, max: 20 })];
    const property = fc.asyncProperty(...inputs, async (count, steps, prefetch, limit) => {
      const results = [];
      for await (using buffer of build(
        onDevice,
        pool.pipeline(range(count), { prefetch }).map(filled),
        steps,
      )) {
        if (results.push(await read(buffer)) === limit) break;
      }
      expect(results).toEqual(build(onHost, range(count), steps).slice(0, limit));
      await expectAllClosed();
    });
    await fc.assert(property, { seed: 13, numRuns: 150 });
  });

  test('stays within a memory limit behind a slow last stage', async () => {
    const length = 2 ** 16;
    const { pool, filled, added, read } = await setUp({ length, memoryLimit: 16 * 4 * length });
    const slowly = (buffer, stream) => sleep(1).then(() => read(buffer, stream));
    const sums = pool.pipeline(range(200)).map(filled).window(2).map(added).map(slowly);
    expect(await collect(sums)).toEqual(range(199, (i) => 2 * i + 1));
  });

  test('pulls nothing until asked, and then only prefetch items ahead in each stage', async () => {
    const { pool } = await setUp();
    const source = countingSource();
    const loop = pool
      .pipeline(source, { prefetch: 2 })
      .map(String)
      .map(Number, { prefetch: 3 })
      [Symbol.asyncIterator]();
    await sleep(10);
    expect(source.calls.next).toBe(0);
    expect(await loop.next()).toEqual({ done: false, value: 0 });
    await eventually(() => source.calls.next).toBe(1 + 3 + 2);
    await sleep(20);
    await loop.return();
    expect(source.calls).toEqual({ next: 6, return: 1 });
  });

  test('calls the next stage while the work of the last is still queued, and yields only after it', async () => {
    const { pool, filled, added, read } = await setUp();
    const streams = [];
    let gate: ReturnType<typeof held>;
    const stages = pool
      .pipeline([5])
      .map((value, stream) => {
        gate = held(stream);
        streams.push(stream);
        return filled(value, stream);
      })
      .map((buffer, stream) => {
        streams.push(stream);
        return added([buffer, buffer], stream);
      });
    const results = collect(stages);
    await eventually(() => new Set(streams).size).toBe(2);
    expect(await staysPending(results)).toBe(true);
    gate.release();
    expect(await read((await results)[0])).toBe(10);
  });

  test('runs every stage on a pool of one stream', async () => {
    const { pool, filled, added, read } = await setUp({ streams: 1 });
    const sums = pool.pipeline(range(9), { prefetch: 3 }).map(filled).batch(4).map(added).map(read);
    expect(await collect(sums)).toEqual([6, 22, 8]);
  });

  test('gives the consumer buffers that outlive the loop, each to close once, even if windows share them', async () => {
    const { pool, filled, read, expectAllClosed } = await setUp();
    const [first, second] = await collect(pool.pipeline([1, 2, 3]).map(filled).window(2));
    for (const buffer of first) buffer.close();
    first[1].close();
    expect([await read(second[0]), await read(second[1])]).toEqual([2, 3]);
    for (const buffer of second) buffer[Symbol.dispose]();
    await expectAllClosed();
  });

  test('keeps a buffer for a view that was returned beside it', async () => {
    const { pool, filled, read, expectAllClosed } = await setUp();
    const withView = (buffer) => ({ view: buffer.subarray(), buffer });
    const stages = pool.pipeline([7]).map((value, stream) => withView(filled(value, stream)));
    expect(await collect(stages.map(({ view }) => view).map(read))).toEqual([7]);
    await expectAllClosed();
  });

  test("leaves open the source's buffers, and one of which a stage returns a lease", async () => {
    const { device, pool, filled, read } = await setUp();
    const [item, shared] = [1, 2].map((value) => filled(value, device.defaultStream));
    const stages = pool.pipeline([item, item]).map(() => shared.lease());
    expect(await collect(stages.map(read))).toEqual([2, 2]);
    expect([item.closed, shared.closed]).toEqual([false, false]);
  });

  const failures = {
    throws: () => {
      throw new Error('broken');
    },
    'leaves a failed command behind': (stream) =>
      void stream.addCallback(() => sleep(10).then(failures.throws)),
  };

  test.for(Object.keys(failures))('yields the earlier results, then the error, if a job %s', async (how) => {
    const { pool, filled, read, expectAllClosed } = await setUp();
    const source = countingSource();
    const results = [];
    const stages = pool.pipeline(source).map((value, stream) => {
      if (value === 2) failures[how](stream);
      return filled(value, stream);
    });
    expect((await failureOf(stages.map(read).forEach((value) => void results.push(value)))).message).toBe(
      'broken',
    );
    expect([results, source.calls.return]).toEqual([[0, 1], 1]);
    await expectAllClosed();
  });

  test.for([
    { where: 'a filter', drop: (stages) => stages.filter(() => false) },
    { where: 'an unfilled window', drop: (stages) => stages.window(5) },
  ])('reports the failed work of an item that $where drops', async ({ drop }) => {
    const { pool } = await setUp();
    const stages = pool.pipeline([1]).map((_, stream) => failures['leaves a failed command behind'](stream));
    expect((await failureOf(collect(drop(stages)))).message).toBe('broken');
  });

  test("throws the source's error after the earlier results", async () => {
    const { pool } = await setUp();
    function* source() {
      yield* [1, 2];
      failures.throws();
    }
    const results = [];
    const stages = pool.pipeline(source()).map((value) => value);
    expect((await failureOf(stages.forEach((value) => void results.push(value)))).message).toBe('broken');
    expect(results).toEqual([1, 2]);
  });

  test('ends at an abort without waiting for the device, a stalled source or a late result', async () => {
    const { pool, filled, expectAllClosed } = await setUp();
    const controller = new AbortController();
    const source = countingSource(1);
    let job: { gate; context };
    const stages = pool
      .pipeline(source, { signal: controller.signal })
      .map(async (value, stream, context) => {
        job = { gate: held(stream), context };
        await job.gate.event;
        return filled(value, stream);
      });
    const failure = failureOf(collect(stages));
    await eventually(() => source.calls.next).toBe(2);
    controller.abort(new Error('enough'));
    expect([(await failure).message, job.context.signal.aborted, job.context.index]).toEqual([
      'enough',
      true,
      0,
    ]);
    expect(source.calls.return).toBe(1);
    job.gate.release();
    await expectAllClosed();
  });

  test('ends with CLOSED if its pool closes, and with the error of forEach', async () => {
    const { pool, filled, read, expectAllClosed } = await setUp();
    const stages = pool.pipeline(range(100)).map(filled).map(read);
    expect((await failureOf(stages.forEach(failures.throws))).message).toBe('broken');
    expect(await failureOf(stages.forEach(() => void pool.close()))).toEqual(gpuError('CLOSED'));
    await expectAllClosed();
  });

  test('lets a source refill one array', async () => {
    const { pool } = await setUp();
    function* source() {
      for (const array = [0]; array[0] < 20; array[0]++) yield array;
    }
    expect(await collect(pool.pipeline(source()).map(([value]) => value))).toEqual(range(20));
  });

  test('answers calls of next in order, in the async context that began the loop', async () => {
    const { pool } = await setUp();
    const storage = new AsyncLocalStorage();
    const stages = pool.pipeline([1, 2]).map((value) => value + storage.getStore());
    const loop = storage.run(10, () => stages[Symbol.asyncIterator]());
    const steps = await Promise.all(range(4, () => loop.next()));
    expect(steps.map(({ value }) => value)).toEqual([11, 12, undefined, undefined]);
  });

  test('lets timers run while a filter drops an endless source', async () => {
    const { pool } = await setUp();
    const nothing = pool.pipeline(countingSource(), { signal: AbortSignal.timeout(20) }).filter(() => false);
    expect(await failureOf(collect(nothing))).toMatchObject({ name: 'TimeoutError' });
  });

  test('keeps a buffer, and each lease, for as long as any of thousands of views of it is passed on', async () => {
    const { device, pool } = await setUp();
    const table = device.defaultStream.upload(Uint32Array.from(range(2000)));
    const rowsOf = (buffer) => range(buffer.length, (row) => buffer.subarray(row, row + 1));
    const stages = pool
      .pipeline([0])
      .map((_, stream) => [table.lease(), table.lease(), stream.upload(Uint32Array.from(range(2000)))])
      .map(([, lease, own]) => [...rowsOf(lease), ...rowsOf(own)])
      .map((rows, stream) => Promise.all([stream.read(rows[1999]), stream.read(rows[3999])]));
    expect(await collect(stages)).toEqual([[Uint32Array.of(1999), Uint32Array.of(1999)]]);
    await device.synchronize();
    expect([table.closed, device.stats().liveBytes]).toEqual([false, table.byteLength]);
  });

  test('prints its stages, and refuses bad arguments at the call', async () => {
    const { pool } = await setUp();
    const stages = pool.pipeline([]);
    expect(inspect(stages.map(String).window(2))).toBe('Pipeline <items, map, window>');
    expect(() => pool.pipeline(3)).toThrow(/items to be an iterable/);
    expect(() => pool.pipeline([], { prefetch: 0 })).toThrow(RangeError);
    expect(() => stages.map()).toThrow(/work to be a function/);
    expect(() => stages.filter(1)).toThrow(TypeError);
    expect(() => stages.window(2, 0)).toThrow(/step/);
    expect(() => stages.batch(1.5)).toThrow(/size/);
    expect(() => new Pipeline()).toThrow(/use pool.pipeline/);
  });
});
