// The library uses no helper threads on a machine with few cores, so these tests ask the addon for them.
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { addon } from '../../packages/native/dist/index.js';
import { eventually } from '../conformance/support/rig.ts';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';

test.for([0, 2])(
  'every byte of a copy on several threads is right, beside %i workers that copy too',
  async (workers) => {
    const result = await runScript(new URL('scripts/copier.mjs', import.meta.url), { args: [workers] });
    expect(result).toMatchObject({ status: 0, stdout: 'right\n'.repeat(workers + 1) });
  },
);

test('a range that leaves its array is refused', () => {
  expect(() => addon().copyBetweenArrays(new Uint8Array(8), new Uint8Array(8), 1, false, false, 4)).toThrow(
    TypeError,
  );
});

test('the helpers stop running after a copy', async () => {
  addon().copyBetweenArrays(new Uint8Array(2 ** 22), new Uint8Array(2 ** 22), 0, false, false, 4);
  const isRunning = (id) => /\) R /.test(readFileSync(`/proc/self/task/${id}/stat`, 'latin1'));
  await eventually(() => readdirSync('/proc/self/task').filter(isRunning)).toEqual([String(process.pid)]);
});

onEachDevice('copies on several threads', ({ open }) => {
  test.for([false, true])('reach native memory and come back, with streaming %s', async (streaming) => {
    const device = await open();
    const sent = randomBytes(1_000_003);
    const shared = await device.allocShared('u8', sent.length + 5);
    const mapped = await device.defaultStream.mapBuffer(shared, 'readwrite');
    const address = Number(shared.pointer) + 5;
    addon().hostCopy(sent, 0, address, sent.length, false, streaming, 4);
    expect(sent.equals(mapped.subarray(5))).toBe(true);
    const back = Buffer.alloc(sent.length + 3);
    addon().hostCopy(back, 3, address, sent.length, true, streaming, 4);
    expect(sent.equals(back.subarray(3))).toBe(true);
  });

  test('that are slow to start let the event loop turn', async () => {
    const device = await open();
    const { hostCopyAsync } = addon();
    let startsInTurn = 0;
    let most = 0;
    const slowStart = vi.spyOn(addon(), 'hostCopyAsync').mockImplementation((...copy) => {
      most = Math.max(most, ++startsInTurn);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
      return hostCopyAsync(...copy);
    });
    let watcher = setImmediate(function watch() {
      startsInTurn = 0;
      watcher = setImmediate(watch);
    });
    onTestFinished(() => {
      clearImmediate(watcher);
      slowStart.mockRestore();
    });

    const values = new Uint8Array(new SharedArrayBuffer(2 ** 25)).fill(7);
    const buffer = device.defaultStream.upload(values, { borrow: true });
    await device.synchronize();
    expect(slowStart).toHaveBeenCalledTimes(16);
    // The library's turn may end just before the watcher's.
    expect(most).toBeLessThanOrEqual(2);
    expect(Buffer.compare(await device.defaultStream.read(buffer), values)).toBe(0);
  });
});
