import { setTimeout as sleep } from 'node:timers/promises';
import { fromGpuEvent, fromStream, mapIterableGpu } from 'gpu-streams/rx';
import { lastValueFrom, take, toArray } from 'rxjs';
import { expect, test } from 'vitest';
import { eventually, gpuError, held, range, rig } from '../conformance/support/rig.ts';
import { countingSource, gatedJobs } from '../pool/support.ts';
import { onEachDevice } from '../support/devices.ts';
import { watch } from './support.ts';

const boom = new Error('boom');

onEachDevice('fromGpuEvent', ({ open }) => {
  test('emits the event when it occurs, and to late subscribers, never synchronously', async () => {
    const { stream } = await rig(open);
    const { event, release } = held(stream);
    const early = watch(fromGpuEvent(event));
    await sleep(5);
    expect(early.log).toEqual([]);
    release();
    await event;
    const late = watch(fromGpuEvent(event));
    expect(late.log).toEqual([]);
    await eventually(() => [early.log.length, late.log.length]).toEqual([2, 2]);
    for (const { log } of [early, late]) expect([log[0] === event, log[1]]).toEqual([true, 'complete']);
  });

  test('waits for the recording that is current at each subscription', async () => {
    const { device, stream } = await rig(open);
    const event = device.createEvent();
    const occurred = fromGpuEvent(event);
    const gate = held(stream);
    event.record(stream);
    const { log } = watch(occurred);
    await sleep(5);
    expect(log).toEqual([]);
    gate.release();
    await eventually(() => log.at(-1)).toBe('complete');
  });

  test('errors when the command fails, unless unsubscribed', async () => {
    const { stream } = await rig(open);
    const gate = held(stream);
    const [stays, leaves] = [watch(fromGpuEvent(gate.event)), watch(fromGpuEvent(gate.event))];
    leaves.subscription.unsubscribe();
    gate.fail(boom);
    await eventually(() => stays.log).toEqual([boom]);
    expect(leaves.log).toEqual([]);
  });

  test('refuses anything but an event', () => {
    expect(() => fromGpuEvent(Promise.resolve())).toThrow(/event to be a GpuEvent/);
  });
});

onEachDevice('fromStream', ({ open }) => {
  test('emits the commands queued after subscribing, and completes on close', async () => {
    const { stream } = await rig(open);
    const events = fromStream(stream);
    stream.record();
    const all = lastValueFrom(events.pipe(toArray()));
    const queued = range(3, () => stream.record());
    stream.close();
    expect((await all).map((event) => queued.indexOf(event))).toEqual([0, 1, 2]);
  });

  test('errors with a failed command', async () => {
    const { stream } = await rig(open);
    const { log } = watch(fromStream(stream));
    held(stream).fail(boom);
    await eventually(() => log).toEqual([boom]);
  });

  test('unsubscribing leaves the stream working', async () => {
    const { stream } = await rig(open);
    const { log, subscription } = watch(fromStream(stream));
    const gate = held(stream);
    subscription.unsubscribe();
    gate.release();
    await stream.record();
    expect(log).toEqual([]);
  });

  test('refuses anything but a stream', async () => {
    const { device } = await rig(open);
    expect(() => fromStream(device)).toThrow(/stream to be a Stream/);
  });
});

onEachDevice('mapIterableGpu', ({ open }) => {
  test('iterates anew for each subscription, in order', async () => {
    const pool = (await open()).createPool();
    const results = mapIterableGpu(pool, ['a', 'b'], (item, _, { index }) => item + index).pipe(toArray());
    expect([await lastValueFrom(results), await lastValueFrom(results)]).toEqual(Array(2).fill(['a0', 'b1']));
  });

  test('pulls an endless source only prefetch items ahead of slow jobs', async () => {
    const pool = (await open()).createPool();
    const source = countingSource();
    const slow = (item, stream) => stream.addCallback(() => sleep(1)).then(() => item);
    let emitted = 0;
    await mapIterableGpu(pool, source, slow, { prefetch: 2 })
      .pipe(take(20))
      .forEach((item) => {
        expect(item).toBe(emitted++);
        expect(source.calls.next - emitted).toBeLessThanOrEqual(2);
      });
    expect([emitted, source.calls.return]).toEqual([20, 1]);
  });

  test.for([
    { when: 'before the first item', length: 9, emitted: 0 },
    { when: 'after three items', length: 9, emitted: 3 },
    { when: 'while the source is stalled', length: 4, emitted: 3 },
  ])(
    'unsubscribing $when closes the source once, and frees memory after the device',
    async ({ length, emitted }) => {
      const device = await open();
      const pool = device.createPool({ streams: 2 });
      const [source, jobs] = [countingSource(length), gatedJobs()];
      const work = (item, stream, context) => {
        using x = device.alloc('u8', 1);
        const result = jobs.work(item, stream, context);
        stream.fill(x, 0);
        return result;
      };
      const { log, subscription } = watch(mapIterableGpu(pool, source, work, jobs.options));
      await jobs.finish(...range(emitted));
      const inHand = range(Math.min(2, length - emitted), (i) => emitted + i);
      await eventually(() => [log.length, pool.running]).toEqual([emitted, inHand.length]);

      subscription.unsubscribe();
      expect([source.calls.return, device.stats().liveBytes]).toEqual([1, inHand.length]);
      await jobs.finish(...inHand);
      await pool.onIdle();
      expect([source.calls.return, device.stats().liveBytes, log.length]).toEqual([1, 0, emitted]);
      expect(jobs.discarded.sort()).toEqual(inHand.map((item) => `r${item}`));
    },
  );

  test('sends failures to the error channel', async () => {
    const pool = (await open()).createPool();
    const failing = watch(mapIterableGpu(pool, [1], () => Promise.reject(boom)));
    await eventually(() => failing.log).toEqual([boom]);
    expect(() => mapIterableGpu(pool, [], String, { prefetch: 0 })).toThrow(RangeError);
    await pool.close();
    expect(watch(mapIterableGpu(pool, [1], String)).log).toEqual([gpuError('CLOSED')]);
    expect(() => mapIterableGpu(pool, null, String)).toThrow(/items to be an iterable/);
  });
});
