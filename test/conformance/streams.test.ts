import { GpuEvent } from 'gpu-streams';
import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { commandRig, commands } from './support/commands.ts';
import { foreign } from './support/foreign.ts';
import { delays, eventually, gpuError, held, kernelRig, range, rig, staysPending } from './support/rig.ts';

onEachDevice('streams', ({ info, open }) => {
  test('a new stream is idle, non-blocking and owned', async () => {
    const { device, other } = await rig(open);
    const stream = device.createStream({ name: 'uploads' });
    expect([stream.name, stream.nonBlocking, stream.owning, stream.closed]).toEqual([
      'uploads',
      true,
      true,
      false,
    ]);
    expect([stream.query(), stream.pending, stream.queueSize]).toEqual([true, 0, undefined]);
    expect(stream.device).toBe(device);
    expect(stream.handle).toBeGreaterThan(0n);
    expect(stream.handle).not.toBe(other.handle);
    await stream.synchronize();
  });

  test('the blocking flag reaches the driver, or is moot where there is no legacy stream', async () => {
    const { device, stream } = await rig(open);
    const blocking = device.createStream({ nonBlocking: false });
    expect(blocking.nonBlocking).toBe(false);
    await blocking.record();
    if (!device.capabilities.blockingStreams) return;
    expect([blocking, stream].map(({ handle }) => foreign(device).streamFlags(handle))).toEqual([0, 1]);
  });

  test('priority is what the driver granted, and only a hint where it has none', async () => {
    const device = await open();
    const { streamPriorities, priorityRange } = device.capabilities;
    const { least, greatest } = priorityRange;
    expect(greatest < least).toBe(streamPriorities);
    const streams = ['high', 'low', greatest, -1000, 1000].map((priority) =>
      device.createStream({ priority }),
    );
    expect(streams.map((stream) => stream.priority)).toEqual([greatest, least, greatest, greatest, least]);
    expect(device.createStream({ priority: 'normal' }).priority).toBe(device.createStream().priority);
    for (const stream of streams) {
      if (info.backend === 'cuda')
        expect(foreign(device).streamPriority(stream.handle)).toBe(stream.priority);
      await stream.record();
    }
    expect(() => device.createStream({ priority: 'urgent' })).toThrow(TypeError);
  });

  test('every command returns at once with its own event, and ends in order', async () => {
    const parts = await commandRig(open);
    const { stream } = parts;
    const gate = held(stream);
    const events = commands.map(({ queue }) => queue(parts));
    const ended = [];
    events.forEach((event, index) => {
      expect(event).toBeInstanceOf(GpuEvent);
      expect(event.query()).toBe(false);
      event.then(() => ended.push(commands[index].name));
    });
    expect(new Set(events).size).toBe(commands.length);
    expect([stream.query(), stream.pending]).toEqual([false, commands.length + 1]);
    gate.release();
    await Promise.all(events);
    expect(ended).toEqual(commands.map(({ name }) => name));
    expect([stream.query(), stream.pending]).toEqual([true, 0]);
  });

  test('query sees the device finish without a turn of the event loop', async () => {
    const { device, stream, busy } = await kernelRig(open);
    busy(stream, 5);
    await stream.flush();
    foreign(device).finish(stream.handle);
    expect(stream.query()).toBe(true);
  });

  test('synchronize waits for what was queued before it, and no more', async () => {
    const { stream } = await rig(open);
    const gate = held(stream);
    const done = stream.synchronize();
    held(stream);
    expect(await staysPending(done)).toBe(true);
    gate.release();
    expect(await done).toBeUndefined();
    expect(stream.pending).toBe(1);
  });

  test('work that nobody awaits still drains', async () => {
    const { device, stream, busy, upload } = await kernelRig(open);
    const x = await upload([4, 5]);
    const into = new Uint32Array(2);
    busy(stream, 10);
    stream.addCallback(() => {});
    stream.read(x, { into });
    await eventually(() => [...into]).toEqual([4, 5]);
    await eventually(() => device.stats().pendingCommands).toBe(0);
  });

  test('more launches than the driver queues all run, once each', async () => {
    const { stream, add, busy, upload, download } = await kernelRig(open);
    const x = await upload([0]);
    busy(stream, 50);
    range(5000, () => stream.launch(add, { threads: 1 }, [x, 1, 1]));
    expect(await download(x)).toEqual([5000]);
  });

  test('ready is pending only while the stream is long', async () => {
    const { stream } = await rig(open);
    const gate = held(stream);
    await stream.ready;
    range(5000, () => stream.record());
    const { ready } = stream;
    expect(await staysPending(ready)).toBe(true);
    gate.release();
    await ready;
    expect(stream.pending).toBeLessThan(5000);
  });

  test('flush waits until the backlog has reached the driver', async () => {
    const { stream, busy } = await kernelRig(open);
    const gate = held(stream);
    const event = busy(stream, 5);
    const flushed = stream.flush();
    expect(await staysPending(flushed)).toBe(true);
    expect(() => event.handle).toThrow(gpuError('NOT_SUBMITTED'));
    gate.release();
    await flushed;
    expect(event.handle).toBeGreaterThan(0n);
  });

  test.for(delays)('close returns at once, and work behind $behind completes', async ({ delay }) => {
    const parts = await kernelRig(open);
    const { device, stream, add, upload } = parts;
    const x = await upload([1]);
    const { liveStreams } = device.stats();
    delay(parts);
    stream.launch(add, { threads: 1 }, [x, 10, 1]);
    const values = stream.read(x);
    expect(stream.close()).toBeUndefined();
    expect(stream.closed).toBe(true);
    expect([...(await values)]).toEqual([11]);
    await eventually(() => device.stats().liveStreams).toBe(liveStreams - 1);
  });

  test('a closed stream throws CLOSED, and closing again is harmless', async () => {
    const parts = await commandRig(open);
    const { stream, y } = parts;
    stream[Symbol.dispose]();
    stream.close();
    for (const { name, queue } of commands) expect(() => queue(parts), name).toThrow(gpuError('CLOSED'));
    expect(() => stream.handle).toThrow(gpuError('CLOSED'));
    expect(y.closed).toBe(false);
  });
});
