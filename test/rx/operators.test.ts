import fc from 'fast-check';
import { concatMapGpu, exhaustMapGpu, latestMapGpu, mergeMapGpu, switchMapGpu } from 'gpu-streams/rx';
import * as rx from 'rxjs';
import { describe, expect, test } from 'vitest';
import { eventually, gpuError, range } from '../conformance/support/rig.ts';
import { gatedJobs } from '../pool/support.ts';
import { onEachDevice } from '../support/devices.ts';
import { heapUsed } from '../support/heap.ts';
import { watch } from './support.ts';

const OPERATORS = Object.entries({ concatMapGpu, mergeMapGpu, switchMapGpu, exhaustMapGpu, latestMapGpu });
const boom = new Error('boom');
const nextTurn = () => new Promise(setImmediate);

onEachDevice('operators', ({ open }) => {
  /** A subject that feeds gated jobs through `operator`. */
  async function setUp(operator, { streams = 2, ...options } = {}) {
    const device = await open();
    const pool = device.createPool({ streams });
    const jobs = gatedJobs();
    const source = new rx.Subject();
    const results = source.pipe(operator(pool, jobs.work, { ...jobs.options, ...options }));
    const send = (...values) => values.map((value) => source.next(value));
    return { device, pool, jobs, source, send, ...watch(results) };
  }

  describe.for(OPERATORS)('%s', ([, operator]) => {
    test('emits when the device work has ended, and completes after that', async () => {
      const { jobs, source, send, log } = await setUp(operator);
      send(1);
      source.complete();
      await nextTurn();
      expect([jobs.started, log]).toEqual([[1], []]);
      await jobs.finish(1);
      await eventually(() => log).toEqual(['r1', 'complete']);
    });

    test('is cold, and completes with an empty source', async () => {
      const pool = (await open()).createPool();
      let calls = 0;
      const counted = operator(pool, () => ++calls);
      const results = rx.of('x').pipe(counted);
      expect(calls).toBe(0);
      expect(await Promise.all([rx.lastValueFrom(results), rx.lastValueFrom(results)])).toEqual([1, 2]);
      expect(watch(rx.EMPTY.pipe(counted)).log).toEqual(['complete']);
    });

    test("passes on a command's failure, and leaves the source", async () => {
      const { jobs, source, send, log } = await setUp(operator);
      send(1);
      await jobs.fail(1, boom);
      await eventually(() => log).toEqual([boom]);
      expect([source.observed, jobs.discarded]).toEqual([false, ['r1']]);
    });

    test('passes on what the work throws, and can be retried', async () => {
      const pool = (await open()).createPool();
      let attempts = 0;
      const flaky = () => (++attempts < 3 ? Promise.reject(boom) : attempts);
      expect(await rx.lastValueFrom(rx.of(1).pipe(operator(pool, flaky), rx.retry(2)))).toBe(3);
    });

    test("passes on the source's error at once, and aborts the job", async () => {
      const { jobs, source, send, log } = await setUp(operator);
      send(1);
      source.error(boom);
      expect([log, jobs.signalOf(1).aborted]).toEqual([[boom], true]);
    });

    test('errors with CLOSED on a closed pool', async () => {
      const { pool, jobs, send, log } = await setUp(operator);
      await pool.close();
      send(1);
      await eventually(() => log).toEqual([gpuError('CLOSED')]);
      expect(jobs.dropped).toEqual([1]);
    });

    test('unsubscribing drops what has not started, and discards the rest once the device is done', async () => {
      const { pool, jobs, source, send, log, subscription } = await setUp(operator, { streams: 1 });
      send(1, 2, 3);
      subscription.unsubscribe();
      expect([source.observed, pool.queued, jobs.signalOf(1).aborted]).toEqual([false, 0, true]);
      await nextTurn();
      expect([jobs.dropped.sort(), jobs.discarded]).toEqual([[2, 3], []]);
      await jobs.finish(1);
      await pool.onIdle();
      expect([log, jobs.started, jobs.discarded]).toEqual([[], [1], ['r1']]);
    });

    test('keeps the heap flat', async () => {
      const pool = (await open()).createPool();
      const source = new rx.BehaviorSubject(0);
      const heap = [];
      await source.pipe(operator(pool, (value) => value)).forEach((value) => {
        if (value === 5000 || value === 50_000) heap.push(heapUsed());
        if (value < 50_000) source.next(value + 1);
        else source.complete();
      });
      expect(heap[1] - heap[0]).toBeLessThan(1e6);
    });

    test('refuses bad arguments at the call', async () => {
      const device = await open();
      const pool = device.createPool();
      expect(() => operator(device, String)).toThrow(/pool to be a pool from device.createPool/);
      expect(() => operator(pool)).toThrow(/work to be a function, but got undefined/);
      for (const options of [2, null, { priority: '1' }, { onDrop: true }, { onDiscard: {} }]) {
        expect(() => operator(pool, String, options)).toThrow(TypeError);
      }
    });
  });

  test.for([
    { name: 'concatMap', ours: concatMapGpu, theirs: rx.concatMap },
    {
      name: 'mergeMap',
      ours: (pool, work) => mergeMapGpu(pool, work, { concurrency: 3 }),
      theirs: (project) => rx.mergeMap(project, 3),
    },
    { name: 'switchMap', ours: switchMapGpu, theirs: rx.switchMap },
    { name: 'exhaustMap', ours: exhaustMapGpu, theirs: rx.exhaustMap },
  ])('starts and emits what $name does, for any order of values and endings', async ({ ours, theirs }) => {
    const pool = (await open()).createPool({ streams: 16 });
    /** Each step sends a value, or ends the nth unfinished job. */
    const play = async (steps, operatorFor) => {
      const [source, log, unfinished] = [new rx.Subject(), [], []];
      const work = (value) => {
        log.push(`start ${value}`);
        return new Promise((resolve) => unfinished.push(() => resolve(value)));
      };
      const done = source.pipe(operatorFor(work)).forEach((value) => void log.push(`emit ${value}`));
      const finish = (nth) => nextTurn(unfinished.splice(nth % unfinished.length, 1)[0]?.());
      for (const [value, step] of steps.entries())
        await (step === 'send' ? source.next(value) : finish(step));
      source.complete();
      while (unfinished.length > 0) await finish(0);
      await done;
      return log;
    };
    const scripts = fc.array(fc.oneof(fc.constant('send'), fc.nat(3)), { maxLength: 14, size: 'max' });
    const agrees = async (steps) => {
      expect(await play(steps, (work) => ours(pool, work))).toEqual(await play(steps, theirs));
    };
    await fc.assert(fc.asyncProperty(scripts, agrees), { seed: 4, numRuns: 100 });
  });

  test('mergeMapGpu runs as many jobs as the pool has streams', async () => {
    const { pool, jobs, send, log } = await setUp(mergeMapGpu);
    send(1, 2, 3);
    expect([jobs.started, pool.queued]).toEqual([[1, 2], 0]);
    await jobs.finish(2, 3, 1);
    await eventually(() => log).toEqual(['r2', 'r3', 'r1']);
  });

  test('switchMapGpu aborts a stale job, and never starts one that was still waiting', async () => {
    const { jobs, send, log } = await setUp(switchMapGpu, { streams: 1 });
    send(1, 2, 3);
    await jobs.finish(1, 3);
    await eventually(() => log).toEqual(['r3']);
    expect([jobs.signalOf(1).aborted, jobs.signalOf(3).aborted]).toEqual([true, false]);
    expect([jobs.started, jobs.dropped, jobs.discarded]).toEqual([[1, 3], [2], ['r1']]);
  });

  test('latestMapGpu finishes the current value, then takes the newest', async () => {
    const { jobs, source, send, log } = await setUp(latestMapGpu);
    send(1, 2, 3, 4);
    source.complete();
    await jobs.finish(1, 4);
    await eventually(() => log).toEqual(['r1', 'r4', 'complete']);
    expect(jobs.dropped).toEqual([2, 3]);
  });

  test('take(1) starts no further job', async () => {
    const pool = (await open()).createPool();
    const started = [];
    await rx.firstValueFrom(rx.range(5).pipe(concatMapGpu(pool, (value) => started.push(value))));
    await pool.onIdle();
    expect(started).toEqual([0]);
  });

  test('gives its jobs their priority', async () => {
    const { pool, jobs, send } = await setUp(mergeMapGpu, { streams: 1, concurrency: 2, priority: 1 });
    send(1);
    const ordinary = pool.run(() => [...jobs.started]);
    send(2);
    await jobs.finish(1, 2);
    expect(await ordinary).toEqual([1, 2]);
  });

  describe.for(OPERATORS.slice(0, 2))('a full queue of %s', ([, operator]) => {
    test.for([
      { overflow: 'dropOldest', maxQueued: 2, kept: [1, 4, 5], dropped: [2, 3] },
      { overflow: 'dropNewest', maxQueued: 2, kept: [1, 2, 3], dropped: [4, 5] },
      { overflow: 'dropOldest', maxQueued: 0, kept: [1], dropped: [2, 3, 4, 5] },
    ])('of $maxQueued keeps $kept under $overflow', async ({ kept, dropped, ...limits }) => {
      const { jobs, source, send, log } = await setUp(operator, { streams: 1, ...limits });
      send(1, 2, 3, 4, 5);
      source.complete();
      await jobs.finish(...kept);
      await eventually(() => log).toEqual([...kept.map((value) => `r${value}`), 'complete']);
      expect(jobs.dropped).toEqual(dropped);
    });

    test('is an OVERFLOW after 1,024 values, which stops an endless synchronous source', async () => {
      const pool = (await open()).createPool({ streams: 1 });
      const jobs = gatedJobs();
      const { log } = watch(rx.range(Number.POSITIVE_INFINITY).pipe(operator(pool, jobs.work, jobs.options)));
      expect(log).toEqual([gpuError('OVERFLOW')]);
      expect(jobs.dropped.sort((a, b) => a - b)).toEqual(range(1025, (i) => i + 1));
    });

    test('cannot happen with maxQueued Infinity', async () => {
      const pool = (await open()).createPool();
      const unbounded = operator(pool, String, { maxQueued: Number.POSITIVE_INFINITY });
      expect(await rx.lastValueFrom(rx.range(5000).pipe(unbounded, rx.count()))).toBe(5000);
    });

    test('has checked limits', async () => {
      const pool = (await open()).createPool();
      for (const maxQueued of [-1, 0.5])
        expect(() => operator(pool, String, { maxQueued })).toThrow(RangeError);
      expect(() => operator(pool, String, { overflow: 'drop' })).toThrow(
        /'dropOldest' or 'dropNewest', but got 'drop'/,
      );
      expect(() => mergeMapGpu(pool, String, { concurrency: 0 })).toThrow(RangeError);
    });
  });
});
