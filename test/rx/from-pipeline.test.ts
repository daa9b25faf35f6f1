import { fromPipeline } from 'gpu-streams/rx';
import { lastValueFrom, take, toArray } from 'rxjs';
import { expect, test } from 'vitest';
import { eventually, failureOf } from '../conformance/support/rig.ts';
import { countingSource } from '../pool/support.ts';
import { onEachDevice } from '../support/devices.ts';

onEachDevice('fromPipeline', ({ open }) => {
  test('runs the pipeline anew for each subscription', async () => {
    const pool = (await open()).createPool();
    const pairs = fromPipeline(pool.pipeline([1, 2, 3]).map(String).window(2)).pipe(toArray());
    for (const _ of [1, 2]) expect((await lastValueFrom(pairs)).join(' ')).toBe('1,2 2,3');
  });

  test('on unsubscribing, closes the source and every buffer that was not emitted', async () => {
    const device = await open();
    const pool = device.createPool();
    const source = countingSource();
    const buffers = fromPipeline(pool.pipeline(source).map(() => device.alloc('u8', 100)));
    const taken = await lastValueFrom(buffers.pipe(take(3), toArray()));
    await eventually(() => source.calls.return).toBe(1);
    await pool.onIdle();
    expect([taken.some(({ closed }) => closed), device.stats().liveBytes]).toEqual([false, 300]);
  });

  test("sends a stage's error to the error channel, and refuses anything but a pipeline", async () => {
    const pool = (await open()).createPool();
    const failing = fromPipeline(pool.pipeline([1]).map(() => Promise.reject(new Error('broken'))));
    expect((await failureOf(lastValueFrom(failing))).message).toBe('broken');
    expect(() => fromPipeline([1])).toThrow(/one from pool.pipeline/);
  });
});
