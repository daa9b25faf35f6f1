import { describe, expect, test, vi } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { foreign } from './support/foreign.ts';
import { delays, eventually, failureOf, held, kernelRig, rig, staysPending } from './support/rig.ts';

onEachDevice('interop', ({ info, open }) => {
  async function interopRig(makeRig = kernelRig) {
    const parts = await makeRig(open);
    return { ...parts, driver: foreign(parts.device) };
  }

  test.for(delays)(
    'external work behind $behind runs in order, with its buffers tracked',
    async ({ delay }) => {
      const parts = await interopRig();
      const { stream, other, add, driver, upload, download } = parts;
      const x = await upload([0, 0]);
      const { pointer } = x;
      const enqueue = vi.fn((handle) => void driver.fill(handle, pointer, 40, 1));
      delay(parts);
      stream.write(x, Uint32Array.of(1, 2));
      stream.external({ writes: [x] }, enqueue);
      other.launch(add, { threads: 2 }, [x, 2, 2]);
      expect(await download(x)).toEqual([42, 4]);
      expect(enqueue).toHaveBeenCalledExactlyOnceWith(stream.handle);
    },
  );

  test('what external reads is shared with readers, guarded from writers and kept alive', async () => {
    const { device, stream, other, upload, download } = await rig(open);
    const x = await upload([1]);
    const gate = held(stream);
    stream.external({ reads: [x] }, () => {});
    expect(await download(x)).toEqual([1]);
    const overwrite = other.fill(x, 2);
    x.close();
    expect(await staysPending(overwrite)).toBe(true);
    expect(device.stats().liveBytes).toBe(4);
    gate.release();
    await overwrite;
  });

  test('an external function that throws fails its event, and the stream goes on', async () => {
    const { stream } = await rig(open);
    const boom = new Error('boom');
    const event = stream.external({}, () => {
      throw boom;
    });
    expect(await failureOf(event)).toBe(boom);
    await stream.record();
  });

  test('an external function must not be async', async () => {
    const { stream } = await rig(open);
    expect(await failureOf(stream.external({}, async () => {}))).toBeInstanceOf(TypeError);
  });

  test('synchronize and query cover what others queued on a wrapped stream', async () => {
    const { device, stream, busy } = await kernelRig(open);
    const wrapped = device.wrapStream(stream.handle);
    const kernel = busy(stream, 20);
    await stream.flush();
    await wrapped.synchronize();
    expect([kernel.query(), wrapped.query()]).toEqual([true, true]);
  });

  test('the driver can wait on the handle of one of our events', async () => {
    const { stream, busy, driver } = await interopRig();
    const event = busy(stream, 20);
    await stream.flush();
    driver.waitForEvent(event.handle);
    expect(event.query()).toBe(true);
  });

  test('a wrapped stream carries our work after theirs, and outlives a borrowing wrapper', async () => {
    const { device, driver, add, upload, download } = await interopRig();
    const x = await upload([0]);
    const handle = driver.createStream();
    const wrapped = device.wrapStream(handle);
    expect([wrapped.handle, wrapped.owning, wrapped.queueSize]).toEqual([handle, false, undefined]);
    driver.fill(handle, x.pointer, 40, 1);
    wrapped.launch(add, { threads: 1 }, [x, 2, 1]);
    expect([...(await wrapped.read(x))]).toEqual([42]);
    wrapped.close();
    driver.fill(handle, x.pointer, 7, 1);
    driver.finish(handle);
    expect(await download(x)).toEqual([7]);
    driver.destroyStream(handle);
  });

  test('a wrapped event can be awaited and waited for, and outlives a borrowing wrapper', async () => {
    const { device, stream, other, busy, driver } = await interopRig();
    for (const wait of [(event) => event, (event) => other.waitFor(event)]) {
      const kernel = busy(stream, 20);
      await stream.flush();
      const handle = driver.record(stream.handle);
      const wrapped = device.wrapEvent(handle);
      expect([wrapped.handle, wrapped.owning, wrapped.holdsPrimaryContextReference]).toEqual([
        handle,
        false,
        false,
      ]);
      await wait(wrapped);
      expect([kernel.query(), wrapped.query()]).toEqual([true, true]);
      wrapped.close();
      driver.waitForEvent(handle);
      driver.destroyEvent(handle);
    }
  });

  test('owning wrappers say so, and work', async () => {
    const { device, driver } = await interopRig(rig);
    using stream = device.wrapStream(driver.createStream(), { owning: true });
    using event = device.wrapEvent(driver.record(stream.handle), { owning: true });
    expect([stream.owning, event.owning]).toEqual([true, true]);
    await stream.waitFor(event);
  });

  test('a handle that is already ours can be borrowed, but not owned again', async () => {
    const { device, stream } = await rig(open);
    const event = stream.record();
    const refusal = expect.objectContaining({ code: 'UNSUPPORTED' });
    expect(() => device.wrapStream(stream.handle, { owning: true })).toThrow(refusal);
    expect(() => device.wrapEvent(event.handle, { owning: true })).toThrow(refusal);
    await device.wrapStream(stream.handle).waitFor(device.wrapEvent(event.handle));
  });

  test('a wrapped buffer works in kernels, and is released once, after its last command', async () => {
    const { device, stream, add, driver } = await interopRig();
    const pointer = driver.alloc(16);
    const release = vi.fn(() => driver.free(pointer));
    const wrapped = device.wrapBuffer(pointer, 'u32', [2, 2], { release });
    expect([wrapped.pointer, wrapped.shape, device.stats().liveBytes]).toEqual([pointer, [2, 2], 0]);
    const gate = held(stream);
    stream.fill(wrapped, 1);
    stream.launch(add, { threads: 2 }, [wrapped.rows(1, 2), 5, 2]);
    const values = stream.read(wrapped);
    wrapped.close();
    wrapped.close();
    expect(await staysPending(values)).toBe(true);
    expect(release).not.toHaveBeenCalled();
    gate.release();
    expect([...(await values)]).toEqual([1, 1, 6, 6]);
    await eventually(() => release.mock.calls.length).toBe(1);
    await device.close();
    expect(release).toHaveBeenCalledOnce();
  });

  test('handles and pointers must be bigints', async () => {
    const device = await open();
    expect(() => device.wrapStream(4096)).toThrow(TypeError);
    expect(() => device.wrapEvent(4096)).toThrow(TypeError);
    expect(() => device.wrapBuffer(4096, 'u8', 1)).toThrow(TypeError);
  });

  describe.runIf(info.backend === 'cuda')('CUDA', () => {
    test('the context is the primary one, and is current inside external', async () => {
      const { device, stream, driver } = await interopRig(rig);
      expect(device.contextHandle).toBe(driver.primaryContext(Number(info.id.split(':')[1])));
      const seen = vi.fn(() => driver.currentContext());
      driver.leaveContext();
      await stream.external({}, seen);
      expect(seen).toHaveReturnedWith(device.contextHandle);
    });

    test('work goes on after another library has changed the current context', async () => {
      const { device, driver } = await interopRig(rig);
      driver.leaveContext();
      const stream = device.createStream();
      driver.leaveContext();
      const x = device.alloc('u8', 8 << 20).subarray(0, 1);
      driver.leaveContext();
      stream.fill(x, 7);
      expect([...(await stream.read(x))]).toEqual([7]);
    });

    test('handle 0 wraps the legacy stream, which waits for blocking streams', async () => {
      const { device, busy } = await kernelRig(open);
      const blocking = device.createStream({ nonBlocking: false });
      const kernel = busy(blocking, 20);
      await blocking.flush();
      await device.wrapStream(0n).record();
      expect(kernel.query()).toBe(true);
    });

    test('the flags and priority of a wrapped stream come from the driver', async () => {
      const { device, driver } = await interopRig(rig);
      const priority = device.capabilities.priorityRange.greatest;
      using wrapped = device.wrapStream(driver.createStream({ flags: 0, priority }), { owning: true });
      expect([wrapped.nonBlocking, wrapped.priority]).toEqual([false, priority]);
    });
  });

  describe.runIf(info.backend === 'opencl')('OpenCL', () => {
    test('a wrapped user event gates a stream until its owner completes it', async () => {
      const { device, stream, driver } = await interopRig(rig);
      const handle = driver.createUserEvent();
      using wrapped = device.wrapEvent(handle, { owning: true });
      const gated = stream.waitFor(wrapped);
      const before = [wrapped.query(), await staysPending(Promise.race([gated, wrapped]))];
      driver.completeUserEvent(handle);
      expect(before).toEqual([false, true]);
      await Promise.all([gated, wrapped]);
    });

    test.for([true, false])('closing gives up a reference only if owning (%s)', async (owning) => {
      const { device, driver } = await interopRig(rig);
      const [queue, event] = [driver.createStream(), driver.createUserEvent()];
      driver.completeUserEvent(event);
      if (owning) {
        driver.retainStream(queue);
        driver.retainEvent(event);
      }
      device.wrapStream(queue, { owning }).close();
      device.wrapEvent(event, { owning }).close();
      await eventually(() => [driver.streamReferences(queue), driver.eventReferences(event)]).toEqual([1, 1]);
      driver.destroyStream(queue);
      driver.destroyEvent(event);
    });
  });
});
