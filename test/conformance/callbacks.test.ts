import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { failureOf, gpuError, held, kernelRig, rig, staysPending } from './support/rig.ts';

onEachDevice('callbacks', ({ open }) => {
  test('a callback runs once, after earlier commands, and never inside addCallback', async () => {
    const { stream, other, busy } = await kernelRig(open);
    const earlier = busy(stream, 20);
    const afterKernel = vi.fn(() => earlier.query());
    const onIdleStream = vi.fn();
    const events = [stream.addCallback(afterKernel), other.addCallback(onIdleStream)];
    expect(onIdleStream).not.toHaveBeenCalled();
    expect(await Promise.all(events)).toEqual([undefined, undefined]);
    expect(afterKernel.mock.results).toEqual([{ type: 'return', value: true }]);
    expect(onIdleStream).toHaveBeenCalledOnce();
  });

  test('later commands wait until its promise settles, while other streams go on', async () => {
    const { stream, other, upload } = await rig(open);
    const [x, y] = [await upload([1]), await upload([2])];
    const gate = held(stream);
    const values = stream.read(x);
    expect([...(await other.read(y))]).toEqual([2]);
    expect(await staysPending(values)).toBe(true);
    gate.release();
    expect([...(await values)]).toEqual([1]);
  });

  test('it may queue on its own stream, and wait for earlier commands and for other streams', async () => {
    const { stream, other, upload, download } = await rig(open);
    const [x, y] = [await upload([1]), await upload([2])];
    const earlier = stream.record();
    await stream.addCallback(async () => {
      await earlier;
      stream.write(x, await other.read(y));
    });
    expect(await download(x)).toEqual([2]);
  });

  test('it runs in the async context of its caller', async () => {
    const { stream } = await rig(open);
    const storage = new AsyncLocalStorage();
    const seen = [];
    for (const name of ['first', 'second']) {
      storage.run(name, () => stream.addCallback(() => seen.push(storage.getStore())));
    }
    await stream.synchronize();
    expect(seen).toEqual(['first', 'second']);
  });

  test.for(
    Object.entries({
      'stream.synchronize': ({ stream }) => stream.synchronize(),
      'device.synchronize': ({ device }) => device.synchronize(),
      'a later command': ({ stream }) => stream.record(),
      'a later read': ({ stream, x }) => stream.read(x),
      'a command elsewhere that waits for a later one': ({ stream, other }) => other.waitFor(stream.record()),
      'its stream, after other awaits': ({ stream }) => sleep(1).then(() => stream.synchronize()),
    }),
  )('waiting for %s is a DEADLOCK', async ([, wait]) => {
    const parts = await rig(open);
    const x = await parts.upload([1]);
    const event = parts.stream.addCallback(() => wait({ ...parts, x }));
    expect(await failureOf(event.synchronize({ signal: AbortSignal.timeout(5000) }))).toEqual(
      gpuError('DEADLOCK'),
    );
    expect([...(await parts.stream.read(x))]).toEqual([1]);
  });

  test('a wait from outside a running callback is no deadlock', async () => {
    const { stream } = await rig(open);
    const gate = held(stream);
    await sleep(5);
    const done = stream.synchronize();
    gate.release();
    await expect(done).resolves.toBeUndefined();
  });

  test('nor is one that a callback starts after it has returned', async () => {
    const { stream } = await rig(open);
    let later: Promise<unknown>;
    await stream.addCallback(() => {
      later = sleep(5).then(() => stream.record());
    });
    await expect(later).resolves.toBeUndefined();
  });
});
