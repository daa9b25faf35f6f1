import { AsyncLocalStorage } from 'node:async_hooks';
import { concatMapGpu, fromGpuEvent, fromStream, latestMapGpu, mapIterableGpu } from 'gpu-streams/rx';
import { firstValueFrom, lastValueFrom, map, Subject, toArray } from 'rxjs';
import { expect, test } from 'vitest';
import { failureOf, held, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { collect } from './support.ts';

const storage = new AsyncLocalStorage();
const current = () => storage.getStore();

onEachDevice("the caller's async context", ({ open }) => {
  test('is kept in the callbacks of a stream', async () => {
    const device = await open();
    const stream = device.createStream();
    const gate = storage.run('holder', () => held(stream));
    const seen = [];
    const note = () => void seen.push(current());
    storage.run('callback', () => stream.addCallback(note));
    storage.run('external', () => stream.external({}, note));
    storage.run('free', () => stream.free(device.alloc('u8', 1), { callback: note }));
    stream.addCallback(note);
    storage.run('releaser', gate.release);
    await stream.synchronize();
    expect(seen).toEqual(['callback', 'external', 'free', undefined]);
  });

  test("is not a batch's, which has that of the code that made its batcher", async () => {
    const pool = (await open()).createPool();
    const work = async (items, stream) => {
      const before = current();
      await stream.record();
      return items.map(() => [before, current()]);
    };
    const batcher = storage.run('maker', () => pool.batcher(work, { maxSize: 4 }));
    const ask = (name) => storage.run(name, async () => [...(await batcher.run(name)), current()]);
    expect(await Promise.all([ask('first'), ask('second')])).toEqual([
      ['maker', 'maker', 'first'],
      ['maker', 'maker', 'second'],
    ]);
  });

  test('is kept in jobs that had to wait, across their awaits', async () => {
    const pool = (await open()).createPool({ streams: 1 });
    const job = async (stream) => [current(), await stream.record().then(current)];
    const results = range(4, (i) => storage.run(i, () => pool.run(job)));
    expect(await Promise.all([...results, pool.run(current)])).toEqual([
      ...range(4, (i) => [i, i]),
      undefined,
    ]);
  });

  test('is kept in abort listeners and onDiscard', async () => {
    const pool = (await open()).createPool({ streams: 1 });
    const controller = new AbortController();
    const seen = [];
    const note = () => seen.push(current());
    const job = storage.run('caller', () =>
      pool.run((_, { signal }) => signal.addEventListener('abort', note), {
        signal: controller.signal,
        onDiscard: note,
      }),
    );
    storage.run('aborter', () => controller.abort());
    await Promise.all([failureOf(job), pool.onIdle()]);
    expect(seen).toEqual(['caller', 'caller']);
  });

  test('of a map is that of its call, in the work and in the source', async () => {
    const pool = (await open()).createPool({ streams: 2 });
    const seen = new Set();
    const note = () => seen.add(current());
    function* source() {
      try {
        for (;;) yield note();
      } finally {
        note();
      }
    }
    const results = storage.run('map', () =>
      pool.map(source(), note, { onDiscard: note, onDrop: note, prefetch: 5 }),
    );
    await storage.run('consumer', async () => {
      for (let i = 0; i < 10; i++) await results.next();
      await results.return();
    });
    await pool.onIdle();
    expect([...seen]).toEqual(['map']);
    expect(await collect(pool.map([0], current))).toEqual([undefined]);
  });

  test('follows each value through an operator', async () => {
    const pool = (await open()).createPool({ streams: 1 });
    const source = new Subject();
    const inWorkAndAfter = map((inWork) => [inWork, current()]);
    const results = lastValueFrom(source.pipe(concatMapGpu(pool, current), inWorkAndAfter, toArray()));
    for (const value of 'abc') storage.run(value, () => source.next(value));
    source.complete();
    expect(await results).toEqual([...'abc'].map((value) => [value, value]));
  });

  test("of onDrop is the dropped value's", async () => {
    const pool = (await open()).createPool({ streams: 1 });
    const source = new Subject();
    const seen = [];
    const done = lastValueFrom(
      source.pipe(latestMapGpu(pool, current, { onDrop: () => seen.push(current()) })),
    );
    for (const value of 'abc') storage.run(value, () => source.next(value));
    source.complete();
    expect([await done, seen]).toEqual(['c', ['b']]);
  });

  test("of a creator is its subscriber's", async () => {
    const device = await open();
    const stream = device.createStream();
    const gate = held(stream);
    const creators = [
      fromGpuEvent(gate.event),
      fromStream(stream),
      mapIterableGpu(device.createPool(), [0], current),
    ];
    const seen = creators.map((creator, i) =>
      storage.run(i, () => firstValueFrom(creator.pipe(map(current)))),
    );
    stream.record();
    gate.release();
    expect(await Promise.all(seen)).toEqual([0, 1, 2]);
  });
});
