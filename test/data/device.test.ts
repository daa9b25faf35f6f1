import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { failureOf, gpuError, held, range, staysPending } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { testKernels } from '../support/kernels.ts';
import { scratch } from './support/files.ts';
import {
  CACHES,
  checkedEpoch,
  datasetOf,
  FIELDS,
  loaderOf,
  numbered,
  rowOf,
  SOURCES,
  valuesOf,
} from './support/loading.ts';

const CLOSED = gpuError('CLOSED');

onEachDevice('the loader', ({ open }) => {
  describe.for(CACHES)('with cache %s', (cache) => {
    test.for([
      [10, 'keep', [4, 4, 2]],
      [10, 'drop', [4, 4]],
      [10, 'pad', [4, 4, 4]],
      [0, 'pad', []],
      [3, 'keep', [3]],
      [3, 'drop', []],
      [8, 'pad', [4, 4]],
    ])('splits %i samples, with %s, into %j', async ([length, lastBatch, sizes]) => {
      const loader = loaderOf(await numbered(length), {
        device: await open(),
        cache,
        batchSize: 4,
        lastBatch,
        prefetch: 1,
      });
      expect((await checkedEpoch(loader)).map((indices) => indices.length)).toEqual(sizes);
      expect(loader.length).toBe(sizes.length);
    });

    test.for([
      [2000, 4, { batchSize: 32 }],
      [1001, 4, { batchSize: 8, prefetch: 17, lastBatch: 'pad', shard: { rank: 2, world: 3 } }],
      [2, 3, { batchSize: 2, shard: { rank: 2, world: 3 } }],
      [40, 2500, { batchSize: 16 }],
      [40, 1201, { batchSize: 16, prefetch: 0 }],
    ])('delivers %i rows of %i words as the host does, with %j', async ([length, width, options]) => {
      const dataset = await numbered(length, width);
      const onHost = loaderOf(dataset, { ...options, shuffle: true, seed: 9 });
      const onDevice = loaderOf(dataset, { ...options, shuffle: true, seed: 9, device: await open(), cache });
      for (const loader of [onHost, onDevice]) loader.restore({ ...loader.state(), batch: 1 });
      for (let epoch = 0; epoch < 2; epoch++) {
        expect(await checkedEpoch(onDevice, width)).toEqual(await checkedEpoch(onHost, width));
      }
    });

    test('delivers overlapping windows of many files, and odd and empty rows', async () => {
      const { write } = scratch();
      const path = [9, 2, 14, 5].map((length, file) =>
        write(`${file}`, Uint16Array.from(range(length, (i) => 100 * file + i))),
      );
      const dataset = await datasetOf({
        windows: { path, dtype: 'u16', window: 5, stride: 3 },
        spaced: { path: path[2], dtype: 'u8', window: 3, stride: 4 },
        nothing: { data: new Float64Array(), shape: [7, 0] },
      });
      const epochOf = async (options) => {
        const batches = [];
        for await (const { data } of loaderOf(dataset, {
          batchSize: 4,
          shuffle: true,
          seed: 2,
          ...options,
        })) {
          batches.push(await Promise.all(Object.values(data).map(valuesOf)));
        }
        return batches;
      };
      expect(await epochOf({ device: await open(), cache })).toEqual(await epochOf({}));
    });

    test('never overwrites a batch that is still being read, in flat memory', async () => {
      const device = await open();
      const { busy } = await testKernels(device);
      const loader = loaderOf(await numbered(24, 8), {
        device,
        cache,
        batchSize: 4,
        prefetch: 2,
        shuffle: true,
      });
      using stream = device.createStream();
      using copies = device.alloc('u32', [24, 8]);
      const marks = new Set();
      for (let epoch = 0; epoch < 50; epoch++) {
        const indices = [];
        for await (const batch of loader) {
          busy(stream, 0.3);
          stream.copy(copies.rows(indices.length, indices.length + batch.size), batch.data.x);
          indices.push(...batch.indices);
        }
        expect([...(await stream.read(copies))]).toEqual(indices.flatMap((index) => rowOf(index, 8)));
        await device.synchronize();
        marks.add(`${device.stats().liveBytes} bytes, ${device.stats().liveStreams} streams`);
      }
      expect([...marks]).toHaveLength(1);
    });
  });

  test.for(Object.keys(SOURCES))('holds back a consumer of %s that never awaits its work', async (kind) => {
    const device = await open();
    const [source, options] = await SOURCES[kind](100);
    const loop = loaderOf(source, { ...options, device, batchSize: 1, prefetch: 2 })[Symbol.asyncIterator]();
    using stream = device.createStream();
    const gate = held(stream);
    const reads = [];
    for (let index = 0; index < 3; index++) reads.push(stream.read((await loop.next()).value.data.x));
    const fourth = loop.next();
    expect(await staysPending(fourth)).toBe(true);
    gate.release();
    expect((await fourth).value.index).toBe(3);
    expect((await Promise.all(reads)).map((row) => [...row])).toEqual(range(3, (index) => rowOf(index)));
  });

  test('holds it back across epochs that are shorter than the ring, too', async () => {
    const device = await open();
    const loader = loaderOf(await numbered(1), { device, batchSize: 1, prefetch: 2 });
    using stream = device.createStream();
    const gate = held(stream);
    const epoch = async () => {
      for await (const batch of loader) stream.read(batch.data.x);
    };
    for (let count = 0; count < 3; count++) await epoch();
    const fourth = epoch();
    expect(await staysPending(fourth)).toBe(true);
    gate.release();
    await fourth;
  });

  test('pulls no more than prefetch batches ahead of a slow consumer', async () => {
    const device = await open();
    let pulled = 0;
    function* endless() {
      for (;;) yield { x: rowOf(pulled++) };
    }
    for await (const batch of loaderOf(endless(), { device, fields: FIELDS, batchSize: 1, prefetch: 2 })) {
      await sleep(2);
      expect(pulled - batch.index).toBeLessThanOrEqual(3);
      expect(device.stats().liveBytes).toBeLessThanOrEqual(3 * 12);
      expect(await valuesOf(batch.data.x)).toEqual(rowOf(batch.index));
      if (batch.index === 30) break;
    }
  });

  test('makes a stale batch and its views throw, and a graph refuses a live one', async () => {
    const device = await open();
    const loop = loaderOf(await numbered(640, 4), { device, batchSize: 8 })[Symbol.asyncIterator]();
    const { value: batch } = await loop.next();
    const buffers = [batch.data.x, batch.data.x.rows(0, 1), batch.alloc('u32', 4)];
    for (const buffer of buffers) {
      await expect(async () => device.capture((recorder) => recorder.fill(buffer, 0))).rejects.toThrow();
    }
    await loop.next();
    for (const buffer of buffers) expect(() => device.defaultStream.fill(buffer, 0)).toThrow(CLOSED);
    expect(() => batch.retain()).toThrow(CLOSED);
    expect(() => batch.alloc('u8', 1)).toThrow(CLOSED);
  });

  test('keeps retained batches intact until each retain is released, even past its own close', async () => {
    const device = await open();
    const loader = loaderOf(await numbered(400, 4), { device, batchSize: 8, shuffle: true, prefetch: 9 });
    const kept = [];
    for await (const batch of loader) if (batch.index % 3 === 0) kept.push(batch.retain().retain());
    await loader.close();
    for (const batch of kept) batch.release();
    expect(await checkedEpoch(kept, 4)).toHaveLength(17);
    for (const batch of [...kept, ...kept]) batch.release();
    expect(() => device.defaultStream.fill(kept[0].data.x, 0)).toThrow(CLOSED);
    expect(device.stats().liveBytes).toBe(0);
  });

  describe('transform', () => {
    test('runs in order, ahead of the consumer, and its record replaces the data', async () => {
      const device = await open();
      const { sum } = await testKernels(device);
      const transformed = [];
      const loader = loaderOf(await numbered(10), {
        device,
        batchSize: 4,
        async transform(batch, stream) {
          await sleep(6 - 3 * batch.index);
          transformed.push(batch.index);
          const twice = batch.alloc('u32', 3 * batch.size);
          stream.launch(sum, { threads: twice.length }, [twice, batch.data.x, batch.data.x, twice.length]);
          return { twice };
        },
      });
      const values = [];
      for await (const batch of loader) {
        await expect.poll(() => transformed).toEqual([0, 1, 2]);
        expect(batch.shapes).toEqual({ twice: [3 * batch.size] });
        values.push(...(await valuesOf(batch.data.twice)));
      }
      expect(values).toEqual(range(30, (i) => 2 * (i + 1)));
      await device.synchronize();
      expect(device.stats().liveBytes).toBe(0);
    });

    test("fails at its batch's turn, and leaks nothing", async () => {
      const device = await open();
      const failure = new Error('no');
      const transform = (batch) =>
        batch.alloc('u8', 9) && batch.index === 1 ? Promise.reject(failure) : undefined;
      const loop = loaderOf(await numbered(10), { device, batchSize: 1, transform })[Symbol.asyncIterator]();
      expect(await valuesOf((await loop.next()).value.data.x)).toEqual(rowOf(0));
      expect(await failureOf(loop.next())).toBe(failure);
      expect(device.stats().liveBytes).toBe(0);
    });
  });

  test('holds no memory once its loop has been left, whatever its loads had reached', async () => {
    const device = await open();
    const dataset = await numbered(10);
    const left = new Set();
    for (let round = 0; round < 200; round++) {
      for await (const batch of loaderOf(dataset, { device, batchSize: 1, transform() {} })) {
        await valuesOf(batch.data.x);
        if (batch.index === round % 3) break;
      }
      left.add(device.stats().liveBytes);
    }
    expect([...left]).toEqual([0]);
  });

  describe('stats', () => {
    async function bottleneckOf({ get = (index) => ({ x: rowOf(index) }), consume = () => {} }, device) {
      const loader = loaderOf({ length: 12, fields: FIELDS, get }, { device, batchSize: 1, concurrency: 1 });
      for await (const batch of loader) await consume(batch);
      return loader.stats().bottleneck;
    }

    test('blame a slow source', async () => {
      expect(await bottleneckOf({ get: (index) => sleep(40, { x: rowOf(index) }) }, await open())).toBe(
        'reading',
      );
    });

    test('blame a consumer that is slow on the host, or on its stream', async () => {
      const device = await open();
      expect(await bottleneckOf({ consume: () => sleep(40) }, device)).toBe('consumer');
      const consume = (batch) => {
        device.defaultStream.addCallback(() => sleep(40));
        device.defaultStream.read(batch.data.x);
      };
      expect(await bottleneckOf({ consume }, device)).toBe('consumer');
    });

    test('blame copies that are held up', async () => {
      const device = await open();
      device.waitFor(device.createStream().addCallback(() => sleep(500)));
      expect(await bottleneckOf({}, device)).toBe('copying');
    });
  });
});

test('without a device, the caller owns the batches, and a transform works on the host', async () => {
  const transform = (batch, stream) => ({
    x: batch.data.x,
    spare: batch.alloc('f32', [batch.size, 2]),
    stream,
  });
  const kept = [];
  for await (const batch of loaderOf(await numbered(20), { batchSize: 1, prefetch: 1, transform }))
    kept.push(batch);
  expect(kept.map(({ data }) => [...new Uint32Array(data.x.buffer)])).toEqual(
    range(20, (index) => rowOf(index)),
  );
  expect(kept[0].shapes).toMatchObject({ x: [1, 3], spare: [1, 2] });
  expect(kept[0].data).toMatchObject({ spare: new Float32Array(2), stream: undefined });
});
