import { getEventListeners } from 'node:events';
import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { eventually, failureOf, held, kernelRig, rig } from './support/rig.ts';

const reason = new Error('given up');

const WAITS = Object.entries({
  'event.synchronize': ({ stream, signal }) => stream.record().synchronize({ signal }),
  'stream.synchronize': ({ stream, signal }) => stream.synchronize({ signal }),
  'device.synchronize': ({ device, signal }) => device.synchronize({ signal }),
  read: ({ stream, x, signal }) => stream.read(x, { signal }),
  mapBuffer: ({ stream, x, signal }) => stream.mapBuffer(x, 'read', { signal }),
});

onEachDevice('aborts', ({ open }) => {
  async function abortRig() {
    const parts = await rig(open);
    const controller = new AbortController();
    return { ...parts, controller, signal: controller.signal, x: await parts.device.allocShared('u32', 1) };
  }

  test.for(WAITS)('%s rejects with the reason, while the work goes on', async ([, wait]) => {
    const parts = await abortRig();
    const { stream, controller, x, download } = parts;
    const gate = held(stream);
    stream.fill(x, 7);
    const waiting = wait(parts);
    controller.abort(reason);
    expect(await failureOf(waiting)).toBe(reason);
    expect(stream.query()).toBe(false);
    gate.release();
    await stream.synchronize();
    expect(await download(x)).toEqual([7]);
  });

  test.for(WAITS)('%s rejects if the signal has already aborted', async ([, wait]) => {
    const parts = await abortRig();
    parts.controller.abort(reason);
    expect(await failureOf(wait(parts))).toBe(reason);
    await parts.stream.fill(parts.x, 1);
  });

  test.for(WAITS)('%s leaves no listener on a signal that never aborts', async ([, wait]) => {
    const parts = await abortRig();
    parts.stream.fill(parts.x, 1);
    await wait(parts);
    expect(getEventListeners(parts.signal, 'abort')).toEqual([]);
  });

  test('an aborted read leaves its into array alone, and keeps its source until it ends', async () => {
    const { device, stream, controller, signal, x } = await abortRig();
    const into = Uint32Array.of(1);
    const gate = held(stream);
    stream.fill(x, 7);
    const reading = stream.read(x, { into, signal });
    x.close();
    controller.abort(reason);
    await failureOf(reading);
    expect(device.stats().liveBytes).toBe(4);
    gate.release();
    await eventually(() => device.stats().liveBytes).toBe(0);
    expect(into[0]).toBe(1);
  });

  test('aborting device.close rejects what was not submitted, and lets the rest end', async () => {
    const { device, stream, other, busy } = await kernelRig(open);
    const submitted = busy(other, 20);
    await other.flush();
    held(stream);
    const outcomes = Promise.allSettled([submitted.synchronize(), stream.record().synchronize()]);
    const controller = new AbortController();
    const closing = device.close({ signal: controller.signal });
    controller.abort(reason);
    await Promise.allSettled([closing]);
    expect(await outcomes).toEqual([
      { status: 'fulfilled', value: undefined },
      { status: 'rejected', reason },
    ]);
    expect(device.closed).toBe(true);
    await eventually(() => device.stats().liveBytes).toBe(0);
  });
});
