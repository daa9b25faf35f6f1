import { Device, GpuError, listDevices, openDevice, probeDrivers, Stream } from 'gpu-streams';
import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { delays, failureOf, gpuError, held, kernelRig, rig, staysPending } from './support/rig.ts';

test('listDevices describes each device under an id of its own', async () => {
  const all = await listDevices();
  expect(new Set(all.map((info) => info.id)).size).toBe(all.length);
  for (const info of all) {
    expect(info.id).toMatch(new RegExp(`^${info.backend}:\\d+$`));
    expect(info.name).toMatch(/^[^\0]+$/);
    expect(['gpu', 'cpu']).toContain(info.kind);
    expect(info.memoryBytes).toBeGreaterThan(2 ** 20);
  }
});

test('probeDrivers reports each driver, with a remedy for those that are missing', async () => {
  const drivers = await probeDrivers();
  expect(drivers.map((driver) => driver.name).sort()).toEqual(['cuda', 'nvrtc', 'opencl']);
  for (const { backend } of await listDevices()) {
    expect(drivers.find((driver) => driver.name === backend).available).toBe(true);
  }
  for (const { available, detail, remedy } of drivers) {
    expect(detail).toMatch(/\w/);
    if (!available) expect(remedy).toMatch(/\w/);
  }
});

test('an unknown id is refused, and the error names the devices that exist', async () => {
  const error = await failureOf(openDevice('cuda:99'));
  expect(error).toBeInstanceOf(GpuError);
  expect(error.code).toBe('NO_DEVICE');
  expect(error.message).toContain('cuda:99');
  for (const { id } of await listDevices()) expect(error.message).toContain(id);
});

onEachDevice('devices', ({ info, open }) => {
  test('an open device describes itself', async () => {
    const device = await open();
    expect(device).toBeInstanceOf(Device);
    expect(device.info).toEqual(info);
    expect(device.contextHandle).toBeGreaterThan(0n);
    const cuda = info.backend === 'cuda';
    expect(device.capabilities).toMatchObject({
      loadsBinaries: cuda,
      nativeGraphs: cuda,
      interprocessEvents: cuda,
      blockingStreams: cuda,
    });
    expect([...device.capabilities.languages].sort()).toEqual(cuda ? ['cuda', 'opencl'] : ['opencl']);
    for (const limit of ['maxAllocationBytes', 'maxBlockThreads', 'maxSharedBytes', 'computeUnits']) {
      expect(device.capabilities[limit], limit).toBeGreaterThan(0);
    }
  });

  test('bad options are refused', async () => {
    expect(await failureOf(open({ wait: 'eager' }))).toBeInstanceOf(TypeError);
    expect(await failureOf(open({ memoryLimit: -1 }))).toBeInstanceOf(RangeError);
  });

  test('the default stream is one ordinary stream, which holds up no other', async () => {
    const { device, stream } = await rig(open);
    expect(device.defaultStream).toBeInstanceOf(Stream);
    expect(device.defaultStream).toBe(device.defaultStream);
    // CUDA's null, legacy and per-thread streams have the handles 0, 1 and 2.
    expect(device.defaultStream.handle).toBeGreaterThan(2n);
    held(device.defaultStream);
    await stream.record();
    expect(device.defaultStream.query()).toBe(false);
  });

  test('synchronize waits for every stream, closed ones included', async () => {
    const { device, stream, other } = await rig(open);
    const gates = [held(stream), held(other)];
    other.close();
    const done = device.synchronize();
    for (const gate of gates) {
      expect(await staysPending(done)).toBe(true);
      gate.release();
    }
    await done;
    expect(device.stats().pendingCommands).toBe(0);
  });

  test.for(delays)('waitFor orders old and new streams after an event behind $behind', async ({ delay }) => {
    const parts = await kernelRig(open);
    const { device, other } = parts;
    const event = delay(parts);
    device.waitFor(event);
    const seen = [other, device.defaultStream, device.createStream()].map((stream) =>
      stream.record().then(() => event.query()),
    );
    expect(await Promise.all(seen)).toEqual([true, true, true]);
  });

  test('stats follow streams, bytes and commands', async () => {
    const device = await open();
    expect(device.stats()).toMatchObject({ liveBytes: 0, liveStreams: 0, liveEvents: 0, pendingCommands: 0 });
    const stream = device.createStream();
    const x = device.alloc('f32', 250);
    const gate = held(stream);
    stream.fill(x, 1);
    expect(device.stats()).toMatchObject({ liveBytes: 1000, liveStreams: 1, pendingCommands: 2 });
    gate.release();
    await stream.synchronize();
    x.close();
    stream.close();
    expect(device.stats()).toMatchObject({ liveBytes: 0, liveStreams: 0, liveEvents: 0, pendingCommands: 0 });
  });

  test('trim returns cached memory and leaves live memory alone', async () => {
    const { device, upload, download } = await rig(open);
    const kept = await upload([1, 2, 3]);
    device.alloc('u8', 8 << 20).close();
    const before = device.stats().cachedBytes;
    await device.trim();
    expect(before - device.stats().cachedBytes).toBeGreaterThanOrEqual(8 << 20);
    expect(await download(kept)).toEqual([1, 2, 3]);
  });

  test('close drains, then frees', async () => {
    const { device, stream, upload } = await rig(open);
    const x = await upload([1, 2]);
    const gate = held(stream);
    const values = stream.read(x);
    const closing = device.close();
    expect(await staysPending(closing)).toBe(true);
    gate.release();
    await closing;
    expect([...(await values)]).toEqual([1, 2]);
    expect([device.closed, stream.closed, x.closed]).toEqual([true, true, true]);
    expect(device.stats()).toMatchObject({ liveBytes: 0, cachedBytes: 0, stagingBytes: 0, liveStreams: 0 });
    expect(await staysPending(device.lost)).toBe(true);
  });

  test('a closed device and what it made throw CLOSED, and closing again is harmless', async () => {
    const { device, stream, upload } = await rig(open);
    const x = await upload([1]);
    const event = device.createEvent();
    await device[Symbol.asyncDispose]();
    for (const use of [
      () => device.createStream(),
      () => device.createEvent(),
      () => device.alloc('u8', 1),
      () => stream.record(),
      () => x.pointer,
      () => event.record(stream),
    ]) {
      expect(use, String(use)).toThrow(gpuError('CLOSED'));
    }
    for (const use of [
      () => device.allocAsync('u8', 1),
      () => device.allocShared('u8', 1),
      () => device.compile('__kernel void nothing() {}'),
      () => device.capture(() => {}),
    ]) {
      expect(await failureOf(use()), String(use)).toEqual(gpuError('CLOSED'));
    }
    for (const closable of [x, event, stream, device]) await closable.close();
  });
});
