import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { eventually, failureOf, gpuError, held, range, staysPending } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { collect } from './support.ts';

onEachDevice('a job that uses its own pool', ({ open }) => {
  const poolOf = async (streams) => (await open()).createPool({ streams });
  const inner = (pool) => pool.run(() => 'inner');

  test.for<[string, (pool, stream) => unknown]>([
    ['run', inner],
    ['run after an await', (pool) => nextTurn().then(() => inner(pool))],
    ['run from a callback', (pool, stream) => void stream.addCallback(() => inner(pool))],
    ['run through another pool', (pool) => pool.device.createPool({ streams: 1 }).run(() => inner(pool))],
    ['map', (pool) => collect(pool.map([1], (item) => item))],
    ['onIdle', (pool) => pool.onIdle()],
    ['close', (pool) => pool.close()],
  ])('%s is a DEADLOCK on one stream, after which the pool works', async ([, nested]) => {
    const pool = await poolOf(1);
    expect(await failureOf(pool.run((stream) => nested(pool, stream)))).toEqual(gpuError('DEADLOCK'));
    expect(await inner(pool)).toBe('inner');
  });

  test('may use the streams that are free', async () => {
    const pool = await poolOf(2);
    expect(await pool.run(() => collect(pool.map(range(5), (item) => item)))).toEqual(range(5));
    expect(await failureOf(pool.run(() => pool.run(() => inner(pool))))).toEqual(gpuError('DEADLOCK'));
  });

  test('may wait for the stream of an unrelated job', async () => {
    const pool = await poolOf(2);
    let gate: ReturnType<typeof held>;
    pool.run((stream) => {
      gate = held(stream);
    });
    const outer = pool.run(() => inner(pool));
    expect(await staysPending(outer)).toBe(true);
    gate.release();
    expect(await outer).toBe('inner');
  });

  test('when every job waits for another, only the last to ask fails', async () => {
    const pool = await poolOf(3);
    const outcomes = range(3, () =>
      pool.run(() => nextTurn().then(() => inner(pool))).catch(({ code }) => code),
    );
    expect(await Promise.all(outcomes)).toEqual(['inner', 'inner', 'DEADLOCK']);
  });

  test.for<[string, (stream, outside) => unknown]>([
    ['leaves', (stream, outside) => void stream.waitFor(outside)],
    ['returns', (stream, outside) => stream.waitFor(outside)],
  ])('a callback that awaits a job which %s a wait for that callback is a DEADLOCK', async ([, work]) => {
    const pool = await poolOf(1);
    const outside = pool.device.createStream();
    pool.run(() => eventually(() => pool.queued).toBe(1));
    const callback = outside.addCallback(() => pool.run((stream) => work(stream, outside)));
    expect(await failureOf(callback)).toEqual(gpuError('DEADLOCK'));
    expect(await inner(pool)).toBe('inner');
  });

  test('a job is not taken for the callback that asked for the job before it', async () => {
    const pool = await poolOf(1);
    const outside = pool.device.createStream();
    await new Promise((resolve) => {
      outside.addCallback(() => pool.run(() => nextTurn(resolve(0))).then(nextTurn));
    });
    const unrelated = pool.run((stream) => void stream.waitFor(outside));
    expect(await unrelated).toBeUndefined();
  });

  test('code that a finished job left behind is not taken for that job', async () => {
    const pool = await poolOf(1);
    const { later } = await pool.run(() => ({ later: nextTurn().then(() => inner(pool)) }));
    await pool.run(() => nextTurn().then(nextTurn));
    expect(await later).toBe('inner');
  });
});
