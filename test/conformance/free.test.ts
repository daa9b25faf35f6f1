import { expect, test, vi } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { foreign } from './support/foreign.ts';
import {
  delays,
  eventually,
  failureOf,
  gpuError,
  held,
  kernelRig,
  rig,
  staysPending,
} from './support/rig.ts';

onEachDevice('free', ({ open }) => {
  test.for([1, 3])('%i buffers close at the call, and are released in stream order', async (count) => {
    const { device, stream } = await rig(open);
    const buffers = [await device.allocShared('u8', 100)];
    while (buffers.length < count) buffers.push(device.alloc('u8', 100));
    const gate = held(stream);
    const freed = stream.free(count === 1 ? buffers[0] : buffers);
    for (const buffer of buffers) expect(() => stream.fill(buffer, 0)).toThrow(gpuError('CLOSED'));
    expect(await staysPending(freed)).toBe(true);
    expect(device.stats().liveBytes).toBe(100 * count);
    gate.release();
    await freed;
    expect(device.stats().liveBytes).toBe(0);
  });

  test.for(delays)(
    'the callback gets the pointers once users behind $behind have ended',
    async ({ delay }) => {
      const parts = await kernelRig(open);
      const { device, stream, other, upload } = parts;
      const buffers = [await upload([1]), await device.allocShared('u32', 1)];
      const pointers = buffers.map((buffer) => buffer.pointer);
      delay(parts);
      const reading = stream.read(buffers[0]);
      const callback = vi.fn(() => reading.event.query());
      await other.free(buffers, { callback });
      expect(callback).toHaveBeenCalledExactlyOnceWith(pointers);
      expect(callback).toHaveReturnedWith(true);
      expect([...(await reading)]).toEqual([1]);
      expect(device.stats().liveBytes).toBe(0);
    },
  );

  test('for wrapped memory, the callback is what frees it', async () => {
    const { device, stream } = await rig(open);
    const driver = foreign(device);
    const pointer = driver.alloc(8);
    const wrapped = device.wrapBuffer(pointer, 'u32', 2);
    stream.fill(wrapped, 7);
    const values = stream.read(wrapped);
    const callback = vi.fn((pointers) => pointers.forEach((each) => void driver.free(each)));
    await stream.free(wrapped, { callback });
    expect(callback).toHaveBeenCalledExactlyOnceWith([pointer]);
    expect([...(await values)]).toEqual([7, 7]);
  });

  test('a list with a closed buffer, a view or a repeat in it frees nothing', async () => {
    const { device, stream } = await rig(open);
    const [live, closed] = [device.alloc('u8', 1), device.alloc('u8', 1)];
    closed.close();
    expect(() => stream.free([live, closed])).toThrow(gpuError('CLOSED'));
    expect(() => stream.free([live, device.alloc('u8', 1).subarray(0, 1)])).toThrow(TypeError);
    expect(() => stream.free([live, live])).toThrow(TypeError);
    expect([live.closed, stream.pending]).toEqual([false, 0]);
  });

  test('memory is released even if the callback throws or the command is skipped', async () => {
    const { device, stream } = await rig(open);
    const boom = new Error('boom');
    const events = [
      stream.free(device.alloc('u8', 10), { callback: () => Promise.reject(boom) }),
      stream.free(device.alloc('u8', 10)),
    ];
    for (const event of events) expect(await failureOf(event)).toBe(boom);
    await eventually(() => device.stats().liveBytes).toBe(0);
  });
});
