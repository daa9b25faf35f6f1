import { constants, PerformanceObserver } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { gpuError, range, rig } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';

/** Each makes one round of a loop that has nothing to wait for. */
const LOOPS = {
  'stream.ready': ({ stream, x }) => stream.write(x, new Uint32Array(1)) && stream.ready,
  'stream.synchronize': ({ stream }) => stream.synchronize(),
  'stream.flush': ({ stream }) => stream.flush(),
  'an event that was reached': ({ reached }) => reached,
  'an event that was never recorded': ({ device }) => device.createEvent(),
  elapsedTimeSince: ({ reached }) => reached.elapsedTimeSince(reached),
  'buffer.whenIdle': ({ x }) => x.whenIdle(),
  'device.synchronize': ({ device }) => device.synchronize(),
  'device.allocAsync': async ({ device }) => (await device.allocAsync('u8', 8)).close(),
  'device.trim': ({ device }) => device.trim(),
  'device.capture': async ({ device }) => (await device.capture(() => {})).close(),
  'pool.run': ({ pool }) => pool.run(() => {}),
  'a pool.run that throws': ({ pool }) => pool.run(() => Promise.reject(new Error('no'))).catch(() => {}),
  'pool.onIdle': ({ pool }) => pool.onIdle(),
  'pool.map': ({ mapped }) => mapped.next(),
  "a stream's iterator": ({ stream, x, events }) => {
    stream.fill(x, 0);
    while (!stream.query());
    return events.next();
  },
};

function* forEver() {
  for (;;) yield 0;
}

onEachDevice('the event loop', ({ open }) => {
  test.for(Object.entries(LOOPS))('turns during a loop over %s', async ([name, round]) => {
    const { device, stream, upload } = await rig(open);
    const pool = device.createPool();
    const parts = { device, stream, pool, x: await upload([0]), reached: stream.record() };
    await parts.reached;
    const mapped = pool.map(forEver(), () => {});
    const events = name.includes('iterator') ? stream[Symbol.asyncIterator]() : undefined;
    let fired = false;
    setTimeout(() => (fired = true), 5);
    for (const end = performance.now() + 20_000; !fired && performance.now() < end; )
      await round({ ...parts, mapped, events });
    await mapped.return();
    expect(fired).toBe(true);
  });

  test('fifty allocations that meet the limit at once share one garbage collection', async () => {
    const device = await open({ memoryLimit: 4096 });
    using all = device.alloc('u8', 4096);
    globalThis.gc();
    await sleep(20);
    let collections = 0;
    const observer = new PerformanceObserver((list) => {
      collections += list
        .getEntries()
        .filter(({ detail }) => detail.kind === constants.NODE_PERFORMANCE_GC_MAJOR).length;
    });
    observer.observe({ entryTypes: ['gc'] });
    const errors = await Promise.all(range(50, () => device.allocAsync('u8', 1).catch((error) => error)));
    await sleep(20);
    observer.disconnect();
    expect(errors).toEqual(range(50, () => gpuError('OUT_OF_MEMORY')));
    expect(collections).toBeLessThan(5);
    expect(all.closed).toBe(false);
  });

  test('an allocation right after one that failed still finds a buffer that was dropped meanwhile', async () => {
    const device = await open({ memoryLimit: 4096 });
    const kept = [device.alloc('u8', 4096)];
    await expect(device.allocAsync('u8', 1)).rejects.toEqual(gpuError('OUT_OF_MEMORY'));
    kept.length = 0;
    expect((await device.allocAsync('u8', 1)).length).toBe(1);
  });
});
