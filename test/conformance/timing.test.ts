import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { failureOf, gpuError, kernelRig, rig } from './support/rig.ts';

onEachDevice('elapsedTimeSince', ({ open }) => {
  test('it waits for both events and gives milliseconds, across streams too', async () => {
    const { device, stream, other } = await rig(open);
    const [start, end] = [device.createEvent(), device.createEvent({ blockingSync: true })];
    const before = performance.now();
    start.record(stream);
    other.waitFor(stream.addCallback(() => sleep(50)));
    end.record(other);
    const elapsed = await end.elapsedTimeSince(start);
    expect(elapsed).toBeGreaterThan(40);
    expect(elapsed).toBeLessThan((performance.now() - before) * 1.1);
    expect(await start.elapsedTimeSince(end)).toBeCloseTo(-elapsed);
    expect(await end.elapsedTimeSince(end)).toBe(0);
  });

  test('it uses the clock of the device, not the moment that JavaScript noticed', async () => {
    const { stream, busy } = await kernelRig(open);
    const start = stream.record({ timing: true });
    busy(stream, 60);
    const end = stream.record({ timing: true });
    await stream.flush();
    // Both events end while this thread is asleep, so it learns of them at the same moment.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
    expect(await end.elapsedTimeSince(start)).toBeGreaterThan(0.2);
  });

  test('it measures the latest recording', async () => {
    const { device, stream } = await rig(open);
    const [start, end] = [device.createEvent(), device.createEvent()];
    start.record(stream);
    end.record(stream);
    const first = await end.elapsedTimeSince(start);
    await sleep(30);
    end.record(stream);
    expect(await end.elapsedTimeSince(start)).toBeGreaterThan(first + 20);
  });

  test('untimed, never-recorded and closed events each have their own error, on either side', async () => {
    const { device, stream } = await rig(open);
    const [good, untimed, closed] = [{}, { timing: false }, {}].map((options) => device.createEvent(options));
    for (const event of [good, untimed, closed]) await event.fire(stream);
    closed.close();
    for (const [bad, code] of [
      [untimed, 'NOT_TIMED'],
      [stream.fill(device.alloc('u8', 1), 0), 'NOT_TIMED'],
      [device.createEvent(), 'NOT_RECORDED'],
      [closed, 'CLOSED'],
    ]) {
      expect(await failureOf(good.elapsedTimeSince(bad))).toEqual(gpuError(code));
      expect(await failureOf(bad.elapsedTimeSince(good))).toEqual(gpuError(code));
    }
  });
});
