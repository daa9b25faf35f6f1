import { getEventListeners, once } from 'node:events';
import { expect, test } from 'vitest';
import { failureOf, gpuError, held, range, staysPending } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { heapUsed } from '../support/heap.ts';
import { testKernels } from '../support/kernels.ts';
import { gatedJobs } from './support.ts';

const boom = new Error('boom');

onEachDevice('pool.run', ({ open }) => {
  async function setUp(streams) {
    const device = await open();
    const pool = device.createPool({ streams });
    const jobs = gatedJobs();
    const run = (value, options?) =>
      pool.run((stream, context) => jobs.work(value, stream, context), options);
    return { device, pool, jobs, run };
  }

  test('gives the result of work on the device', async () => {
    const { device, pool } = await setUp(3);
    const { add } = await testKernels(device);
    const results = range(20, (i) =>
      pool.run((stream) => {
        using x = device.alloc('u32', 2);
        stream.write(x, Uint32Array.of(i, 2 * i));
        stream.launch(add, { threads: 2 }, [x, 100, 2]);
        return stream.read(x);
      }),
    );
    expect(await Promise.all(results)).toEqual(range(20, (i) => Uint32Array.of(100 + i, 100 + 2 * i)));
    expect(device.stats().liveBytes).toBe(0);
  });

  test('holds the stream until work that the job did not await has ended', async () => {
    const { device, pool } = await setUp(1);
    const { busy } = await testKernels(device);
    const first = pool.run((stream) => ({ event: busy(stream, 30) }));
    const wasIdle = pool.run((stream) => stream.query());
    expect((await first).event.query()).toBe(true);
    expect(await wasIdle).toBe(true);
  });

  test('waits for commands that a callback of the job queues', async () => {
    const { pool } = await setUp(1);
    let gate: ReturnType<typeof held>;
    const job = pool.run((stream) => {
      stream.addCallback(() => {
        gate = held(stream);
      });
    });
    await expect.poll(() => gate).toBeDefined();
    expect(await staysPending(job)).toBe(true);
    gate.release();
    await job;
  });

  test('gives nothing for a job that returns an event', async () => {
    const { pool } = await setUp(1);
    expect(await pool.run((stream) => stream.record())).toBeUndefined();
  });

  test('runs as many jobs as it has streams, each on its own', async () => {
    const { pool, jobs, run } = await setUp(2);
    const results = [run(0), run(1), run(2)];
    expect([pool.size, pool.running, pool.queued, jobs.started]).toEqual([2, 2, 1, [0, 1]]);
    await jobs.finish(1, 2);
    expect(await staysPending(pool.onIdle())).toBe(true);
    await jobs.finish(0);
    await pool.onIdle();
    expect([pool.running, pool.queued]).toEqual([0, 0]);
    expect(await Promise.all(results)).toEqual(['r0', 'r1', 'r2']);
  });

  test('starts higher priorities first, and equal ones in order', async () => {
    const { pool, jobs, run } = await setUp(1);
    run('first');
    const order = [];
    const priorities = { a: 0, b: 5, c: -1, d: 5, e: undefined, f: 0.5 };
    for (const [name, priority] of Object.entries(priorities)) pool.run(() => order.push(name), { priority });
    await jobs.finish('first');
    await pool.onIdle();
    expect(order.join('')).toBe('bdfaec');
  });

  test('names its streams', async () => {
    const pool = (await open()).createPool({ streams: 2, name: 'decode' });
    expect(await Promise.all(range(2, () => pool.run(({ name }) => name)))).toEqual(['decode 1', 'decode 2']);
  });

  test.for([boom, undefined])('rejects with a thrown %s once the device work has ended', async (error) => {
    const { pool, jobs } = await setUp(1);
    const job = pool.run((stream, context) => {
      jobs.work(0, stream, context);
      throw error;
    });
    expect(await staysPending(job)).toBe(true);
    await jobs.finish(0);
    expect(await failureOf(job)).toBe(error);
  });

  test('gives a failure that the job never saw to that job alone, and discards its result', async () => {
    const { device, pool, jobs, run } = await setUp(1);
    const failed = failureOf(run(0, { onDiscard: jobs.options.onDiscard }));
    const next = pool.run((stream) => stream.synchronize().then(() => 'clean'));
    await jobs.fail(0, boom);
    expect([await failed, await next, jobs.discarded]).toEqual([boom, 'clean', ['r0']]);
    await pool.close();
    expect(device.stats().liveStreams).toBe(0);
  });

  test('lets a job handle its own failure', async () => {
    const { pool } = await setUp(1);
    const job = pool.run((stream) => failureOf(stream.addCallback(() => Promise.reject(boom))));
    expect(await job).toBe(boom);
  });

  test('waits for a stream that the job closed, and replaces it', async () => {
    const { pool, jobs } = await setUp(1);
    const closing = pool.run((stream, context) => {
      using own = stream;
      return jobs.work(0, own, context);
    });
    const next = pool.run((stream) => stream.record().then(() => stream.closed));
    expect(await staysPending(closing)).toBe(true);
    await jobs.finish(0);
    expect([await closing, await next]).toEqual(['r0', false]);
  });

  test('an abort drops a job that has not started', async () => {
    const { pool, jobs, run } = await setUp(1);
    const controller = new AbortController();
    run(0);
    const queued = run(1, { signal: controller.signal });
    controller.abort(boom);
    expect(pool.queued).toBe(0);
    expect(await failureOf(queued)).toBe(boom);
    await jobs.finish(0);
    await pool.onIdle();
    expect(await failureOf(run(2, { signal: controller.signal }))).toBe(boom);
    expect(jobs.started).toEqual([0]);
  });

  test('an abort ends the wait for a running job, which keeps its stream and memory', async () => {
    const { device, pool, jobs } = await setUp(1);
    const controller = new AbortController();
    const work = (stream, context) => {
      using x = device.alloc('u8', 64);
      const result = jobs.work(0, stream, context);
      stream.fill(x, 1);
      return result;
    };
    const job = pool.run(work, { onDiscard: jobs.options.onDiscard, signal: controller.signal });
    controller.abort(boom);
    expect(await failureOf(job)).toBe(boom);
    expect([jobs.signalOf(0).reason, pool.running, device.stats().liveBytes, jobs.discarded]).toEqual([
      boom,
      1,
      64,
      [],
    ]);
    await jobs.finish(0);
    await pool.onIdle();
    expect([device.stats().liveBytes, jobs.discarded]).toEqual([0, ['r0']]);
  });

  test('turns an error from onDiscard into a warning, and goes on', async () => {
    const { pool, jobs, run } = await setUp(1);
    const warning = once(process, 'warning');
    const onDiscard = () => {
      throw boom;
    };
    const failed = failureOf(run(0, { onDiscard }));
    await jobs.fail(0, 'first');
    expect([await failed, await warning, await pool.run(() => 1)]).toEqual(['first', [boom], 1]);
  });

  test('any number of jobs share one listener on a signal, and leave none', async () => {
    const { pool } = await setUp(2);
    const { signal } = new AbortController();
    const results = range(1000, (i) => pool.run(() => i, { signal }));
    expect(getEventListeners(signal, 'abort')).toHaveLength(1);
    await Promise.all(results);
    expect(getEventListeners(signal, 'abort')).toHaveLength(0);
  });

  test('forgets aborted jobs while it is stalled, and keeps the order of the others', async () => {
    const { pool, jobs, run } = await setUp(1);
    run('first');
    const order = [];
    const before = heapUsed();
    for (let i = 0; i < 2000; i++) {
      const controller = new AbortController();
      const ballast = new Array(2000).fill(i);
      pool.run(() => ballast, { signal: controller.signal }).catch(() => {});
      if (i % 500 === 0) pool.run(() => order.push(i), { priority: i === 1000 ? 1 : 0 });
      controller.abort(boom);
    }
    await new Promise(setImmediate);
    expect(heapUsed() - before).toBeLessThan(8e6); // The ballast comes to 32 MB.
    await jobs.finish('first');
    await pool.onIdle();
    expect(order).toEqual([1000, 0, 500, 1500]);
  });

  test('refuses bad arguments at the call', async () => {
    const { device, pool } = await setUp(1);
    for (const streams of [0, -1, 1.5, 1025])
      expect(() => device.createPool({ streams })).toThrow(RangeError);
    for (const options of [null, 4, { streams: '4' }, { name: 1 }]) {
      expect(() => device.createPool(options)).toThrow(TypeError);
    }
    expect(() => pool.run('work')).toThrow("Expected work to be a function, but got 'work'");
    for (const options of [
      null,
      { priority: 'high' },
      { priority: Number.NaN },
      { signal: {} },
      { onDiscard: 1 },
    ]) {
      expect(() => pool.run(() => {}, options)).toThrow(TypeError);
    }
    expect([pool.running, device.stats().liveStreams]).toEqual([0, 1]);
  });

  test('ends its jobs when the device is closed by force', async () => {
    const { device, pool, run } = await setUp(2);
    const { busy } = await testKernels(device);
    const behindAKernel = pool.run((stream) => {
      busy(stream, 50);
      return failureOf(held(stream).event);
    });
    const outcomes = [failureOf(run(0)), failureOf(run(1))];
    await failureOf(device.close({ signal: AbortSignal.abort(boom) }));
    expect(await Promise.all([behindAKernel, ...outcomes])).toEqual([boom, boom, gpuError('CLOSED')]);
    await pool.close();
  });

  test('rejects queued jobs when the device closes', async () => {
    const { device, pool, jobs, run } = await setUp(1);
    const running = run(0);
    const queued = range(10_000, () => failureOf(run(1)));
    const closing = device.close();
    await jobs.finish(0);
    await closing;
    expect(await running).toBe('r0');
    expect(new Set((await Promise.all(queued)).map(({ code }) => code))).toEqual(new Set(['CLOSED']));
    expect(jobs.started).toEqual([0]);
    await pool.close();
    expect(() => device.createPool()).toThrow(gpuError('CLOSED'));
  });
});
