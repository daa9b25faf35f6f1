import { DeviceBuffer, dtypes } from 'gpu-streams';
import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { afterCollection, failureOf, gpuError, held, range, rig, staysPending } from './support/rig.ts';

const ARRAYS = {
  u8: Uint8Array,
  i8: Int8Array,
  u16: Uint16Array,
  i16: Int16Array,
  u32: Uint32Array,
  i32: Int32Array,
  u64: BigUint64Array,
  i64: BigInt64Array,
  f16: Uint16Array,
  bf16: Uint16Array,
  f32: Float32Array,
  f64: Float64Array,
};
const MIB = 2 ** 20;

onEachDevice('buffers', ({ open }) => {
  test('every dtype has its size and comes back as its own kind of array', async () => {
    const { stream, upload } = await rig(open);
    expect(Object.keys(dtypes).sort()).toEqual(Object.keys(ARRAYS).sort());
    for (const [dtype, TypedArray] of Object.entries(ARRAYS)) {
      const bytes = TypedArray.BYTES_PER_ELEMENT;
      expect(dtypes[dtype]).toMatchObject({ bytes, Array: TypedArray });
      const values = new TypedArray(Uint8Array.from(range(3 * bytes, (i) => 200 - i)).buffer);
      const buffer = await upload(values, dtype);
      expect([buffer.dtype, buffer.length, buffer.byteLength]).toEqual([dtype, 3, 3 * bytes]);
      expect(await stream.read(buffer)).toStrictEqual(values);
    }
  });

  test.for(['alloc', 'allocAsync', 'allocShared'])('%s takes a length or a shape', async (method) => {
    const device = await open();
    const shape = [2, 3, 4];
    const cube = await device[method]('f32', shape);
    shape[0] = 9;
    expect(cube).toBeInstanceOf(DeviceBuffer);
    expect([cube.shape, cube.length, cube.byteLength]).toEqual([[2, 3, 4], 24, 96]);
    expect(cube.device).toBe(device);
    expect(cube.pointer).toBeGreaterThan(0n);
    expect((await device[method]('u8', 5)).shape).toEqual([5]);
    expect((await device[method]('u8', [3, 0])).length).toBe(0);
  });

  test('a bad dtype or shape is refused', async () => {
    const device = await open();
    expect(() => device.alloc('f128', 1)).toThrow(TypeError);
    expect(() => device.alloc('u8', '1')).toThrow(TypeError);
    for (const shape of [-1, 1.5, Number.NaN, [2, -2]]) {
      expect(() => device.alloc('u8', shape), String(shape)).toThrow(RangeError);
    }
    expect(device.stats().liveBytes).toBe(0);
  });

  test('views share the memory of their buffer', async () => {
    const { device, stream, upload, download } = await rig(open);
    const flat = await upload(range(12));
    const matrix = flat.reshape([4, 3]);
    const rows = matrix.rows(1, 3);
    const part = rows.subarray(2, 4);
    expect([matrix.shape, rows.shape, part.shape]).toEqual([[4, 3], [2, 3], [2]]);
    expect([matrix, rows, part].map((view) => view.pointer - flat.pointer)).toEqual([0n, 12n, 20n]);
    expect(await download(rows)).toEqual([3, 4, 5, 6, 7, 8]);
    await stream.fill(part, 99);
    expect(await download(flat)).toEqual([0, 1, 2, 3, 4, 99, 99, 7, 8, 9, 10, 11]);
    expect(device.stats().liveBytes).toBe(48);
  });

  test('a view cannot reach outside its parent', async () => {
    const view = (await open()).alloc('u32', [6, 2]).rows(1, 4);
    for (const make of [
      () => view.subarray(0, 7),
      () => view.subarray(-1, 2),
      () => view.subarray(3, 2),
      () => view.subarray(0.5, 2),
      () => view.rows(0, 4),
      () => view.reshape([4, 2]),
      () => view.reshape([5]),
    ]) {
      expect(make, String(make)).toThrow(RangeError);
    }
    expect(view.subarray(6, 6).length).toBe(0);
  });

  test('closing a view ends only that view; closing the buffer ends them all', async () => {
    const { stream, upload, download } = await rig(open);
    const buffer = await upload([1, 2, 3, 4]);
    const view = buffer.subarray(0, 3);
    const inner = view.subarray(1, 3);
    view[Symbol.dispose]();
    expect([buffer.closed, view.closed, inner.closed]).toEqual([false, true, false]);
    expect(() => stream.fill(view, 0)).toThrow(gpuError('CLOSED'));
    expect(await download(inner)).toEqual([2, 3]);
    buffer.close();
    buffer.close();
    expect(inner.closed).toBe(true);
    for (const use of [() => stream.fill(inner, 0), () => inner.pointer, () => buffer.subarray(0, 1)]) {
      expect(use, String(use)).toThrow(gpuError('CLOSED'));
    }
  });

  test('closing a lease ends the views made from it, and not the buffer', async () => {
    const { upload, download } = await rig(open);
    const buffer = await upload([1, 2, 3]);
    const lease = buffer.lease();
    const view = lease.reshape([3, 1]).rows(1, 3);
    expect(await download(view)).toEqual([2, 3]);
    lease.close();
    expect([buffer.closed, lease.closed, view.closed]).toEqual([false, true, true]);
    expect(await download(buffer.lease())).toEqual([1, 2, 3]);
  });

  test('closed memory is reused, but only after its last command', async () => {
    const { device, stream } = await rig(open);
    const first = device.alloc('u8', MIB);
    const { pointer } = first;
    const gate = held(stream);
    const last = stream.fill(first, 1);
    first.close();
    expect(device.stats().liveBytes).toBe(MIB);
    using second = device.alloc('u8', MIB);
    expect(second.pointer).not.toBe(pointer);
    gate.release();
    await last;
    expect(device.stats().liveBytes).toBe(MIB);
    expect(device.alloc('u8', MIB).pointer).toBe(pointer);
  });

  test('whenIdle waits for readers and writers on every stream, and for nothing else', async () => {
    const { stream, other, upload } = await rig(open);
    const x = await upload([1, 2]);
    const gates = [held(stream), held(other)];
    stream.fill(x.subarray(0, 1), 0);
    other.read(x.subarray(1, 2));
    held(other);
    const idle = x.whenIdle();
    for (const gate of gates) {
      expect(await staysPending(idle)).toBe(true);
      gate.release();
    }
    await idle;
    expect(other.query()).toBe(false);
  });

  test('the garbage collector returns a forgotten buffer, but not while a view of it lives', async () => {
    const { device, stream } = await rig(open);
    const view = device.alloc('u8', 1000).subarray(0, 2);
    device.alloc('u8', 50);
    await afterCollection(() => device.stats().liveBytes).toBe(1000);
    stream.fill(view, 7);
    expect([...(await stream.read(view))]).toEqual([7, 7]);
  });

  test('memoryLimit caps live bytes, device and shared together', async () => {
    const device = await open({ memoryLimit: 1000 });
    const shared = await device.allocShared('u8', 600);
    expect(() => device.alloc('u8', 401)).toThrow(gpuError('OUT_OF_MEMORY'));
    expect(await failureOf(device.allocAsync('u8', 401))).toEqual(gpuError('OUT_OF_MEMORY'));
    expect(await failureOf(device.allocShared('u8', 401))).toEqual(gpuError('OUT_OF_MEMORY'));
    using fits = device.alloc('u8', 400);
    expect(device.stats().liveBytes).toBe(shared.byteLength + fits.byteLength);
  });

  test('allocAsync waits for closed memory that queued work still uses', async () => {
    const { device, stream } = await rig(open, { memoryLimit: 1000 });
    const gate = held(stream);
    {
      using old = device.alloc('u8', 800);
      stream.fill(old, 1);
    }
    expect(() => device.alloc('u8', 800)).toThrow(gpuError('OUT_OF_MEMORY'));
    const fresh = device.allocAsync('u8', 800);
    expect(await staysPending(fresh)).toBe(true);
    gate.release();
    expect((await fresh).length).toBe(800);
  });
});
