import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { commandRig, commands } from './support/commands.ts';
import { delays, held, kernelRig, rig, staysPending } from './support/rig.ts';

onEachDevice('wait lists', ({ open }) => {
  test.for(commands)('$name waits for every event in its list', async ({ queue }) => {
    const parts = await commandRig(open);
    const { device, other, occurred, busy } = parts;
    const gate = held(other);
    const waitFor = [occurred, gate.event, other.record()];
    const event = queue(parts, { waitFor });
    waitFor.length = 0;
    expect(await staysPending(event)).toBe(true);
    gate.release();
    await event;

    // The same, with a wait that only the device can keep.
    const fresh = { ...parts, y: device.alloc('u32', 2), shared: await device.allocShared('u32', 2) };
    fresh.mapped = await device.allocShared('u32', 2);
    await other.mapBuffer(fresh.mapped, 'write');
    const kernel = busy(other, 20);
    await queue(fresh, { waitFor: [occurred, kernel] });
    expect(kernel.query()).toBe(true);
  });

  test.for(delays)('waitFor(event) holds later commands behind $behind elsewhere', async ({ delay }) => {
    const parts = await kernelRig(open);
    const event = delay(parts);
    parts.other.waitFor(event);
    await parts.other.record();
    expect(event.query()).toBe(true);
  });

  test.for(delays)('waitFor(stream) waits for $behind there, but not for later work', async ({ delay }) => {
    const parts = await kernelRig(open);
    const { stream, other } = parts;
    const event = delay(parts);
    other.waitFor(stream);
    held(stream);
    await other.record();
    expect(event.query()).toBe(true);
  });

  test('a stream may wait for itself, for an idle stream and for an event of a closed one', async () => {
    const { stream, other } = await rig(open);
    stream.waitFor(other);
    const event = other.record();
    other.close();
    stream.waitFor(stream);
    stream.waitFor(event);
    await stream.synchronize();
    expect(event.query()).toBe(true);
  });

  test('a wait list holds only events', async () => {
    const { stream } = await rig(open);
    for (const waitFor of [[Promise.resolve()], [null], 'event']) {
      expect(() => stream.record({ waitFor })).toThrow(TypeError);
    }
    expect(() => stream.waitFor(Promise.resolve())).toThrow(TypeError);
    expect(stream.pending).toBe(0);
  });
});
