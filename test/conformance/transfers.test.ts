import { randomFillSync } from 'node:crypto';
import { GpuEvent } from 'gpu-streams';
import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { foreign } from './support/foreign.ts';
import { bytesOf, delays, kernelRig, range, rig } from './support/rig.ts';

/** Spans many staging slots and ends part-way through one. */
const LARGE = 40 * 2 ** 20 + 13;

onEachDevice('write, read and copy', ({ open }) => {
  test.for(delays)('behind $behind, each write and read keeps the values of its turn', async ({ delay }) => {
    const parts = await kernelRig(open);
    const { device, stream } = parts;
    const x = device.alloc('u32', 2);
    const source = new Uint32Array(2);
    delay(parts);
    const reads = range(50, (turn) => {
      stream.write(x, source.fill(turn));
      return stream.read(x);
    });
    source.fill(999);
    expect((await Promise.all(reads)).map((values) => [...values])).toEqual(range(50, (i) => [i, i]));
  });

  test.for([
    { how: 'copied at the call', Memory: ArrayBuffer, borrow: false },
    { how: 'copied from a SharedArrayBuffer', Memory: SharedArrayBuffer, borrow: false },
    { how: 'borrowed', Memory: ArrayBuffer, borrow: true },
    { how: 'borrowed from a SharedArrayBuffer', Memory: SharedArrayBuffer, borrow: true },
  ])('a large array at an odd offset arrives whole when $how', async ({ Memory, borrow }) => {
    const { device, stream } = await rig(open);
    const source = randomFillSync(new Uint8Array(new Memory(LARGE + 8), 3, LARGE));
    const expected = Buffer.from(source);
    const x = device.alloc('u8', LARGE);
    const written = stream.write(x, source, { borrow });
    const values = stream.read(x);
    if (borrow) await written;
    source.fill(0);
    expect(expected.equals(await values)).toBe(true);
  });

  test.for([ArrayBuffer, SharedArrayBuffer])(
    'read fills just the array given as into (%o)',
    async (Memory) => {
      const { stream, upload } = await rig(open);
      const whole = new Uint32Array(new Memory(16));
      const into = whole.subarray(1, 3);
      const reading = stream.read(await upload([7, 8]), { into });
      expect(reading).toBeInstanceOf(Promise);
      expect(reading.event).toBeInstanceOf(GpuEvent);
      await reading.event;
      expect([...whole]).toEqual([0, 7, 8, 0]);
      expect(await reading).toBe(into);
    },
  );

  test('a Node Buffer is a u8 array', async () => {
    const { stream, upload } = await rig(open);
    expect(bytesOf(await stream.read(await upload(Buffer.from('bytes'), 'u8'))).toString()).toBe('bytes');
  });

  test('copy works between any two of device, shared and wrapped memory', async () => {
    const { device, stream } = await rig(open);
    const driver = foreign(device);
    const pointer = driver.alloc(32);
    const kinds = Object.entries({
      device: device.alloc('u32', 8),
      shared: await device.allocShared('u32', 8),
      wrapped: device.wrapBuffer(pointer, 'u32', 8),
    });
    let stamp = 0;
    for (const [from, source] of kinds) {
      for (const [to, target] of kinds) {
        const values = range(3, () => ++stamp);
        stream.fill(target, 0);
        stream.write(source.subarray(0, 3), Uint32Array.from(values));
        stream.copy(target.subarray(4, 7), source.subarray(0, 3));
        expect([...(await stream.read(target.subarray(3, 8)))], `${from} to ${to}`).toEqual([
          0,
          ...values,
          0,
        ]);
      }
    }
    driver.free(pointer);
  });

  test('a copy may join neighbouring views, but not overlapping ones', async () => {
    const { stream, upload, download } = await rig(open);
    const x = await upload([1, 2, 3, 4]);
    expect(() => stream.copy(x.subarray(1, 3), x.subarray(0, 2))).toThrow(RangeError);
    expect(() => stream.copy(x.subarray(0, 2), x.subarray(1, 3))).toThrow(RangeError);
    expect(() => stream.copy(x, x)).toThrow(/overlap/);
    stream.copy(x.subarray(2, 4), x.subarray(0, 2));
    expect(await download(x)).toEqual([1, 2, 1, 2]);
  });

  test('sizes and dtypes must match, and a refused call queues nothing', async () => {
    const { device, stream } = await rig(open);
    const x = device.alloc('u32', 4);
    for (const length of [3, 5]) {
      expect(() => stream.write(x, new Uint32Array(length))).toThrow(RangeError);
      expect(() => stream.read(x, { into: new Uint32Array(length) })).toThrow(RangeError);
      expect(() => stream.copy(x, device.alloc('u32', length))).toThrow(RangeError);
    }
    expect(() => stream.write(x, new Int32Array(4))).toThrow(TypeError);
    expect(() => stream.write(x, [1, 2, 3, 4])).toThrow(TypeError);
    expect(() => stream.read(x, { into: new Float32Array(4) })).toThrow(TypeError);
    expect(() => stream.copy(x, device.alloc('f32', 4))).toThrow(TypeError);
    expect(stream.pending).toBe(0);
  });

  test('zero-length work is allowed, and keeps its place in the stream', async () => {
    const { device, stream, add, busy } = await kernelRig(open);
    const empty = device.alloc('u32', 0);
    const shared = await device.allocShared('u32', 0);
    const earlier = busy(stream, 20);
    const events = [
      stream.write(empty, new Uint32Array(0)),
      stream.copy(shared, empty),
      stream.fill(empty, 1),
      stream.launch(add, { threads: 0 }, [empty, 1, 0]),
      stream.free([]),
    ];
    await Promise.race(events);
    expect(earlier.query()).toBe(true);
    expect(await stream.read(empty)).toStrictEqual(new Uint32Array(0));
    expect(await stream.mapBuffer(shared, 'readwrite')).toHaveLength(0);
    stream.unmapBuffer(shared);
    await stream.synchronize();
  });
});
