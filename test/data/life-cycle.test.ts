import { getEventListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { mapIterableGpu } from 'gpu-streams/rx';
import { lastValueFrom, take, toArray } from 'rxjs';
import { expect, test } from 'vitest';
import { failureOf, gpuError, held, range } from '../conformance/support/rig.ts';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';
import { heapUsed } from '../support/heap.ts';
import { npy, scratch } from './support/files.ts';
import { CACHES, checkedEpoch, datasetOf, FIELDS, loaderOf, numbered, rowOf } from './support/loading.ts';

const INTERRUPTED = new URL('./support/interrupted.js', import.meta.url);

onEachDevice("the loader's life cycle", ({ info, open }) => {
  test('leaving early 500 times, by break, exception or abort, leaks nothing', async () => {
    const device = await open();
    const { write, openFiles } = scratch();
    const values = Uint32Array.from(range(300, (i) => i + 1));
    const dataset = await datasetOf({ x: write('x.npy', npy('<u4', [100, 3], values)) });
    const { signal } = new AbortController();
    const options = { device, batchSize: 10, shuffle: true, prefetch: 2 };
    const loader = loaderOf(dataset, { ...options, signal });
    const reason = new Error('leaving');
    const ways = [
      async () => {
        for await (const _ of loader) break;
        return reason;
      },
      async () => {
        for await (const _ of loader) throw reason;
      },
      async () => {
        const controller = new AbortController();
        await using aborted = loaderOf(dataset, { ...options, signal: controller.signal });
        for await (const _ of aborted) controller.abort(reason);
      },
    ];
    await checkedEpoch(loader);
    const { liveStreams } = device.stats();
    for (let round = 0; round < 500; round++)
      expect(await ways[round % 3]().catch((error) => error)).toBe(reason);

    await device.synchronize();
    expect(device.stats()).toMatchObject({ liveBytes: 0, liveStreams });
    expect([openFiles(), getEventListeners(signal, 'abort').length]).toEqual([1, 0]);
    expect(await checkedEpoch(loader)).toHaveLength(10);
    await dataset.close();
    expect(openFiles()).toBe(0);
  });

  test.for(CACHES)(
    "leaving does not wait for the consumer's work, and closing frees cache %s",
    async (cache) => {
      const device = await open();
      const loader = loaderOf(await numbered(100), { device, cache, batchSize: 1, prefetch: 2 });
      using stream = device.createStream();
      const gate = held(stream);
      const reads = [];
      for await (const batch of loader) if (reads.push(stream.read(batch.data.x)) === 3) break;
      await loader.close();
      gate.release();
      expect((await Promise.all(reads)).map((row) => [...row])).toEqual(range(3, (index) => rowOf(index)));
      await device.synchronize();
      expect(device.stats()).toMatchObject({ liveBytes: 0, liveStreams: 1 });
    },
  );

  test('a cache that does not fit is a catchable error that leaves nothing behind', async () => {
    const device = await open({ memoryLimit: 100_000 });
    const dataset = await datasetOf({
      small: { data: new Uint8Array(50_000) },
      x: { data: new Uint32Array(50_000) },
    });
    const loop = loaderOf(dataset, { device, cache: 'device', batchSize: 1 })[Symbol.asyncIterator]();
    expect(await failureOf(loop.next())).toEqual(gpuError('OUT_OF_MEMORY'));
    await device.synchronize();
    expect(device.stats().liveBytes).toBe(0);
  });

  test('an observable with a slow operator pulls a bounded way ahead', async () => {
    const device = await open();
    await using pool = device.createPool({ streams: 1 });
    let pulled = 0;
    async function* endless() {
      for (;;) yield { x: rowOf(pulled++) };
    }
    const loader = loaderOf(endless(), { device, fields: FIELDS, batchSize: 1, prefetch: 2 });
    const rows = mapIterableGpu(pool, loader, async (batch, stream) => {
      await sleep(2);
      expect(pulled - batch.index).toBeLessThanOrEqual(3);
      return [...(await stream.read(batch.data.x))];
    });
    expect(await lastValueFrom(rows.pipe(take(20), toArray()))).toEqual(range(20, (index) => rowOf(index)));
  });

  test.for([
    ['abandon', ''],
    ['exit', ''],
    ['close the device', 'CLOSED\n'],
    ['terminate workers', ''],
  ])('a process can %s in the middle of an epoch', async ([way, stdout]) => {
    const result = await runScript(INTERRUPTED, { args: [way], device: info.id });
    expect(result).toEqual({ status: 0, signal: null, stdout, stderr: '' });
  });
});

test("a SIGBUS that is not the gather's is not swallowed", async () => {
  expect((await runScript(INTERRUPTED, { args: ['get a SIGBUS'] })).status).not.toBe(0);
});

test('a loop ends with a typed error when another begins, or its loader or data set is closed', async () => {
  const dataset = await numbered(100);
  const loader = loaderOf(dataset, { batchSize: 1 });
  const [first, second] = [loader[Symbol.asyncIterator](), loader[Symbol.asyncIterator]()];
  expect(await failureOf(first.next())).toEqual(gpuError('CANCELLED'));
  const steps = await Promise.all([second.next(), second.next()]);
  expect(steps.map(({ value }) => value.index)).toEqual([0, 1]);
  await loader.close();
  expect(await failureOf(second.next())).toEqual(gpuError('CLOSED'));
  expect(() => loader[Symbol.asyncIterator]()).toThrow(gpuError('CLOSED'));

  const third = loaderOf(dataset, { batchSize: 1 })[Symbol.asyncIterator]();
  await third.next();
  await dataset.close();
  expect(await failureOf(checkedEpoch(third))).toEqual(gpuError('CLOSED'));
});

test('an abort ends a wait for a stalled source, and every later loop', async () => {
  const signal = AbortSignal.timeout(10);
  const loader = loaderOf(
    { length: 9, fields: FIELDS, get: () => new Promise(() => {}) },
    { batchSize: 1, signal },
  );
  expect(await failureOf(checkedEpoch(loader))).toBe(signal.reason);
  expect(await failureOf(checkedEpoch(loader))).toBe(signal.reason);
});

test('100,000 batches under a signal that never fires keep the heap flat', async () => {
  const { signal } = new AbortController();
  const heaps = [];
  const source = { length: 100_001, fields: FIELDS, get: () => ({ x: [1, 2, 3] }) };
  for await (const { index } of loaderOf(source, { batchSize: 1, signal })) {
    if (index !== 10_000 && index !== 100_000) continue;
    heaps.push(heapUsed());
  }
  expect(heaps[1] - heaps[0]).toBeLessThan(2 ** 21);
});
