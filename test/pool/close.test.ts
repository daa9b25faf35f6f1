import { expect, test } from 'vitest';
import { eventually, failureOf, gpuError, staysPending } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { collect, countingSource, gatedJobs } from './support.ts';

onEachDevice('pool.close', ({ open }) => {
  /** A pool with one job running and one queued. */
  async function busyPool() {
    const device = await open();
    const pool = device.createPool({ streams: 1 });
    const jobs = gatedJobs();
    const [running, queued] = [0, 1].map((value) =>
      pool
        .run((stream, context) => jobs.work(value, stream, context), { onDiscard: jobs.options.onDiscard })
        .catch((error) => error),
    );
    return { device, pool, jobs, running, queued };
  }

  test('refuses new jobs, finishes the others and closes the streams', async () => {
    const { device, pool, jobs, running, queued } = await busyPool();
    const closing = pool.close();
    expect(pool.closed).toBe(true);
    expect(await failureOf(pool.run(() => {}))).toEqual(gpuError('CLOSED'));
    expect(() => pool.map([], () => {})).toThrow(gpuError('CLOSED'));
    await jobs.finish(0);
    expect(await staysPending(closing)).toBe(true);
    await jobs.finish(1);
    await Promise.all([closing, pool.close()]);
    expect([await running, await queued, device.stats().liveStreams]).toEqual(['r0', 'r1', 0]);
  });

  test('cancelPending rejects only the jobs that have not started', async () => {
    const { pool, jobs, running, queued } = await busyPool();
    const closing = pool.close({ cancelPending: true });
    expect(await queued).toEqual(gpuError('CANCELLED'));
    await jobs.finish(0);
    await closing;
    expect([await running, jobs.started]).toEqual(['r0', [0]]);
  });

  test('a deadline ends every wait, and the stream closes when its work does', async () => {
    const { device, pool, jobs, running, queued } = await busyPool();
    const signal = AbortSignal.timeout(5);
    expect(await failureOf(pool.close({ signal }))).toBe(signal.reason);
    expect([await running, await queued, jobs.signalOf(0).reason]).toEqual(Array(3).fill(signal.reason));
    await pool[Symbol.asyncDispose]();
    await jobs.finish(0);
    await eventually(() => device.stats().liveStreams).toBe(0);
    expect([jobs.started, jobs.discarded]).toEqual([[0], ['r0']]);
  });

  test('an abort of onIdle leaves the jobs alone', async () => {
    const { pool, jobs, queued } = await busyPool();
    expect(await failureOf(pool.onIdle({ signal: AbortSignal.abort('enough') }))).toBe('enough');
    await jobs.finish(0, 1);
    expect(await queued).toBe('r1');
  });

  test('ends a map that is under way, and closes its source', async () => {
    const pool = (await open()).createPool({ streams: 2 });
    const source = countingSource();
    const results = pool.map(source, (item) => item);
    await results.next();
    await pool.close();
    expect(await failureOf(collect(results))).toEqual(gpuError('CLOSED'));
    expect(source.calls.return).toBe(1);
  });
});
