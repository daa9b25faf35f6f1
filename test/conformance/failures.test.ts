import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { refusedKernel } from '../support/kernels.ts';
import { failureOf, held, kernelRig, rig, staysPending } from './support/rig.ts';

const boom = new Error('boom');
const explode = () => {
  throw boom;
};

onEachDevice('failures on the host', ({ open }) => {
  test.for([
    ['throws', explode],
    ['rejects', () => sleep(1).then(explode)],
  ])('a callback that %s fails its event and skips the commands behind it', async ([, callback]) => {
    const { device, stream, busy, upload, download } = await kernelRig(open);
    const x = await upload([1]);
    const skipped = vi.fn();
    const earlier = busy(stream, 5);
    const failed = stream.addCallback(callback);
    const behind = [stream.fill(x, 2), stream.addCallback(skipped), stream.read(x)];
    for (const wait of [failed, ...behind]) expect(await failureOf(wait)).toBe(boom);
    expect(() => failed.query()).toThrow(boom);
    expect(() => behind[0].hasOccurred()).toThrow(boom);
    expect(earlier.query()).toBe(true);
    expect(skipped).not.toHaveBeenCalled();
    expect(await failureOf(download(x))).toBe(boom);

    stream.fill(x, 3);
    await stream.synchronize();
    expect(await download(x)).toEqual([3]);
    expect(await staysPending(device.lost)).toBe(true);
  });

  test('a rejection with a falsy reason is still a failure', async () => {
    const { stream } = await rig(open);
    const events = [stream.addCallback(() => Promise.reject(undefined)), stream.record()];
    const outcomes = await Promise.allSettled(events);
    expect(outcomes.map(({ status }) => status)).toEqual(['rejected', 'rejected']);
  });

  test('it spreads to what waits for it on other streams, and no further', async () => {
    const { device, stream, other, upload, download } = await rig(open);
    const [x, y] = [await upload([1]), await upload([2])];
    const gate = held(stream);
    stream.fill(x, 9);
    const waiting = [
      device.createStream().waitFor(gate.event),
      device.createStream().waitFor(stream),
      device.createStream().record({ waitFor: [gate.event] }),
      device.createStream().copy(y, x),
    ];
    const unrelated = held(other);
    gate.fail(boom);
    for (const event of waiting) expect(await failureOf(event)).toBe(boom);
    unrelated.release();
    await other.synchronize();
    expect(await failureOf(download(y))).toBe(boom);
  });

  test('a command that names an event that has already failed is skipped', async () => {
    const { stream, other, upload, download } = await rig(open);
    const x = await upload([1]);
    const failed = stream.addCallback(explode);
    await failureOf(failed);
    expect(await failureOf(other.fill(x, 2, { waitFor: [failed] }))).toBe(boom);
    expect(await failureOf(download(x))).toBe(boom);
  });

  test('a skipped command does not let a later one overtake running work', async () => {
    const { stream, other, busy, upload, download } = await kernelRig(open);
    const x = await upload([1]);
    const gate = held(other);
    busy(stream, 30);
    const running = stream.fill(x, 2);
    stream.fill(x, 3, { waitFor: [gate.event] });
    gate.fail(boom);
    await failureOf(gate.event);
    await other.fill(x, 4);
    expect(running.query()).toBe(true);
    expect(await download(x)).toEqual([4]);
  });

  test('a failure that nobody saw is no unhandled rejection; the next synchronize reports it, once', async () => {
    const { device, stream, other } = await rig(open);
    const shared = await device.allocShared('u32', 1);
    const unhandled = vi.fn();
    process.on('unhandledRejection', unhandled);
    onTestFinished(() => void process.off('unhandledRejection', unhandled));
    stream.addCallback(explode);
    stream.read(shared);
    stream.mapBuffer(shared, 'read');
    await sleep(30);
    expect(unhandled).not.toHaveBeenCalled();
    await other.synchronize();
    expect(await failureOf(stream.synchronize())).toBe(boom);
    await stream.synchronize();
  });

  test('a synchronize that is already waiting reports it, once', async () => {
    const { stream } = await rig(open);
    const gate = held(stream);
    const done = stream.synchronize();
    gate.fail(boom);
    expect(await failureOf(done)).toBe(boom);
    await stream.synchronize();
  });

  test('device.synchronize reports the unseen failure of a stream that has closed', async () => {
    const { device, stream } = await rig(open);
    stream.addCallback(explode);
    stream.close();
    expect(await failureOf(device.synchronize())).toBe(boom);
    await device.synchronize();
  });

  test('a backlogged launch that is refused fails as a callback does', async () => {
    const { device, stream, upload, download } = await rig(open);
    const [kernel, x] = [await refusedKernel(device), await upload([1])];
    const gate = held(stream);
    const refused = stream.launch(kernel, { grid: 1, block: 1 }, [x]);
    const behind = stream.fill(x, 2);
    gate.release();

    const error = await failureOf(refused);
    expect(error).toMatchObject({
      code: 'DRIVER',
      driverError: expect.stringMatching(/^(CL|CUDA_ERROR)_INVALID_/),
    });
    expect(await failureOf(behind)).toBe(error);
    await stream.record();
    expect(await failureOf(download(x))).toBe(error);
  });

  test('a failure that was awaited is not reported again', async () => {
    const { stream } = await rig(open);
    expect(await failureOf(stream.addCallback(explode))).toBe(boom);
    await stream.synchronize();
  });
});
