import { GpuEvent } from 'gpu-streams';
import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { eventually, failureOf, gpuError, held, kernelRig, rig, staysPending } from './support/rig.ts';

onEachDevice('events', ({ info, open }) => {
  test('await gives nothing, as often as it is asked', async () => {
    const { stream } = await rig(open);
    const event = stream.record();
    expect(await Promise.all([event, event, event.synchronize()])).toEqual([undefined, undefined, undefined]);
    expect(await event).toBeUndefined();
  });

  test('an event waits for its own command, not for what follows', async () => {
    const { stream, busy } = await kernelRig(open);
    const event = busy(stream, 5);
    held(stream);
    const later = stream.record();
    await event;
    expect([event.query(), event.hasOccurred()]).toEqual([true, true]);
    expect([later.query(), later.hasOccurred()]).toEqual([false, false]);
  });

  test('polling alone sees a kernel end', async () => {
    const { stream, busy } = await kernelRig(open);
    const event = busy(stream, 5);
    await stream.flush();
    const deadline = Date.now() + 20_000;
    while (!event.query() && Date.now() < deadline);
    expect(event.hasOccurred()).toBe(true);
  });

  test('an async function that returns an event waits for it', async () => {
    const { stream } = await rig(open);
    const gate = held(stream);
    const returned = (async () => stream.record())();
    expect(await staysPending(returned)).toBe(true);
    gate.release();
    expect(await returned).toBeUndefined();
  });

  test('an event knows its device, context and handle', async () => {
    const { device, stream } = await rig(open);
    const [created, ofCommand] = [device.createEvent(), stream.fill(device.alloc('u8', 1), 0)];
    await created.fire(stream);
    for (const event of [created, ofCommand]) {
      expect(event).toBeInstanceOf(GpuEvent);
      expect(event.device).toBe(device);
      expect(event.contextHandle).toBe(device.contextHandle);
      expect(event.owning).toBe(true);
      expect(event.holdsPrimaryContextReference).toBe(info.backend === 'cuda');
      expect(event.handle).toBeGreaterThan(0n);
      expect(event.handle).toBe(event.handle);
    }
    expect(created.handle).not.toBe(ofCommand.handle);
  });

  test('an event reports its flags, and is timed unless told otherwise', async () => {
    const { device, stream } = await rig(open);
    const flags = ({ timing, blockingSync, interprocess }) => [timing, blockingSync, interprocess];
    expect(flags(device.createEvent())).toEqual([true, false, false]);
    expect(flags(stream.record())).toEqual([true, false, false]);
    expect(flags(stream.record({ timing: false, blockingSync: true }))).toEqual([false, true, false]);
    const ofCommand = stream.addCallback(() => {});
    expect(flags(ofCommand)).toEqual([false, false, false]);
    expect(() => ofCommand.record(stream)).toThrow(gpuError('UNSUPPORTED'));
  });

  test('a handle that was read is not given to a later command', async () => {
    const { stream, busy } = await kernelRig(open);
    const events = [];
    for (let i = 0; i < 20; i++) {
      const event = busy(stream, 1);
      await stream.flush();
      events.push({ event, handle: event.handle });
      await event;
    }
    expect(new Set(events.map(({ handle }) => handle)).size).toBe(20);
  });

  test('one that was never recorded has occurred', async () => {
    const { device, stream } = await rig(open);
    const event = device.createEvent();
    expect([event.query(), event.hasOccurred()]).toEqual([true, true]);
    await event;
    await stream.waitFor(event);
  });

  test('record defaults to the default stream, and works again later', async () => {
    const { device, stream } = await rig(open);
    const event = device.createEvent();
    for (const [target, args] of [
      [device.defaultStream, []],
      [stream, [stream]],
    ]) {
      const gate = held(target);
      event.record(...args);
      expect(await staysPending(event)).toBe(true);
      expect(event.query()).toBe(false);
      gate.release();
      await event;
      expect(event.query()).toBe(true);
    }
  });

  test('a wait binds to the recording that was current at the call', async () => {
    const { device, stream, other } = await rig(open);
    const event = device.createEvent();
    const first = held(stream);
    event.record(stream);
    const waits = [
      event.synchronize(),
      device.createStream().waitFor(event),
      device.createStream().record({ waitFor: [event] }),
    ];
    await event.fire(other);
    expect(await staysPending(Promise.race(waits))).toBe(true);
    held(other);
    event.record(other);
    first.release();
    await Promise.all(waits);
    expect(event.query()).toBe(false);
  });

  test('fire records and waits', async () => {
    const { device, stream } = await rig(open);
    const event = device.createEvent();
    const gate = held(stream);
    const fired = event.fire(stream);
    expect(await staysPending(fired)).toBe(true);
    gate.release();
    await fired;
    expect(event.hasOccurred()).toBe(true);
  });

  test('a closed event throws CLOSED, but its command and earlier waits go on', async () => {
    const { device, stream, upload, download } = await rig(open);
    const x = await upload([0]);
    const gate = held(stream);
    const event = stream.fill(x, 7);
    const wait = event.synchronize();
    event[Symbol.dispose]();
    event.close();
    expect([event.closed, event.holdsPrimaryContextReference]).toEqual([true, false]);
    for (const use of [() => event.query(), () => event.handle, () => stream.waitFor(event)]) {
      expect(use, String(use)).toThrow(gpuError('CLOSED'));
    }
    expect(await failureOf(event)).toEqual(gpuError('CLOSED'));
    gate.release();
    await wait;
    expect(await download(x)).toEqual([7]);
    await eventually(() => device.stats().liveEvents).toBe(0);
  });

  test('an interprocess event orders work and exports a handle, or is UNSUPPORTED', async () => {
    const { device, stream, busy } = await kernelRig(open);
    expect(() => device.createEvent({ interprocess: true, timing: true })).toThrow(TypeError);
    if (!device.capabilities.interprocessEvents) {
      expect(() => device.createEvent({ interprocess: true })).toThrow(gpuError('UNSUPPORTED'));
      expect(() => stream.record({ interprocess: true })).toThrow(gpuError('UNSUPPORTED'));
      expect(() => device.importEvent(new Uint8Array(64))).toThrow(gpuError('UNSUPPORTED'));
      expect(() => device.createEvent().exportIpc()).toThrow(gpuError('UNSUPPORTED'));
      return;
    }
    const event = device.createEvent({ interprocess: true });
    const exported = event.exportIpc();
    expect(exported).toHaveLength(64);
    for (let round = 0; round < 2; round++) {
      const kernel = busy(stream, 10);
      await event.fire(stream);
      expect(kernel.query()).toBe(true);
    }
    expect(event.exportIpc()).toEqual(exported);
    expect(await failureOf(event.elapsedTimeSince(event))).toEqual(gpuError('NOT_TIMED'));
    expect(() => device.createEvent().exportIpc()).toThrow(/interprocess/);
    expect(() => device.importEvent(exported.subarray(1))).toThrow(/64/);
  });
});
