import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { expect, test, vi } from 'vitest';
import { foreign } from '../conformance/support/foreign.ts';
import { gpuError, held, kernelRig, range, rig, staysPending } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';

onEachDevice('beside another library', ({ info, open }) => {
  const NEEDS_CUDA = 'only CUDA has captures and a current context';

  /** Some of everything that calls the driver, on this thread and on the addon's. */
  async function work({ device, stream, other, add, busy }) {
    const start = stream.record();
    const [x, shared] = [device.alloc('u32', 3 << 20), await device.allocShared('u32', 1 << 20)];
    stream.fill(x, 0);
    busy(stream, 5);
    for (let i = 0; i < 500; i++) stream.launch(add, { threads: 1 }, [x, 1, 1]);
    expect([...(await other.read(x.subarray(0, 1)))]).toEqual([500]);
    expect(await stream.record().elapsedTimeSince(start)).toBeGreaterThan(0);
    await device.wrapStream(other.handle).synchronize();
    expect(other.query()).toBe(true);
    x.close();
    shared.close();
    await device.trim();
  }

  test('a capture on another thread is not spoilt, and is not taken for a fault', async ({ skip }) => {
    skip(info.backend !== 'cuda', NEEDS_CUDA);
    const parts = await kernelRig(open);
    const script = new URL('../reliability/fixtures/capturing.mjs', import.meta.url);
    const thread = new Worker(script, { workerData: parts.device.contextHandle, execArgv: [] });
    expect(await once(thread, 'message')).toEqual([0]);
    await work(parts).finally(() => thread.postMessage('stop'));
    expect(await once(thread, 'message')).toEqual([0]);
    expect(await staysPending(parts.device.lost)).toBe(true);
  });

  test('a thread that had no current context is left with none', async ({ skip }) => {
    skip(info.backend !== 'cuda', NEEDS_CUDA);
    const parts = await kernelRig(open);
    const driver = foreign(parts.device);
    driver.leaveContext();
    await work(parts);
    await parts.stream.external({}, () => {});
    expect(driver.currentContext()).toBe(0n);
  });

  test('a wrapped event ends although its owner never flushed its queue', async ({ skip }) => {
    skip(info.backend !== 'opencl', 'only OpenCL has queues to flush');
    const { device, upload, download } = await rig(open);
    const [driver, x] = [foreign(device), await upload([0])];
    const queue = driver.createStream();
    driver.fill(queue, x.pointer, 7, 1);
    await device.wrapEvent(driver.recordWithoutFlush(queue), { owning: true });
    expect(await download(x)).toEqual([7]);
    driver.destroyStream(queue);
  });

  test('external has the pointers of its own buffers, even if they were closed before its turn', async () => {
    const { device, stream } = await rig(open);
    const [read, written, unnamed] = range(3, () => device.alloc('u32', 4));
    const tail = written.subarray(2, 4);
    const pointers = [read.pointer, tail.pointer];
    const seen = vi.fn(() => {
      expect(() => unnamed.pointer).toThrow(gpuError('CLOSED'));
      return [read.pointer, tail.pointer];
    });
    const gate = held(stream);
    const event = stream.external({ reads: [read], writes: [tail] }, seen);
    for (const buffer of [read, written, unnamed]) buffer.close();
    gate.release();
    await event;
    expect(seen).toHaveReturnedWith(pointers);
    expect(() => read.pointer).toThrow(gpuError('CLOSED'));
  });
});
