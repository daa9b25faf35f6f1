import { describe, expect, test } from 'vitest';
import { devices, onEachDevice, openForTest } from '../support/devices.ts';
import { commandRig } from './support/commands.ts';
import { failureOf, gpuError, held, kernelRig } from './support/rig.ts';

onEachDevice('several devices', ({ open }) => {
  // Each device is paired with itself too: every openDevice gives an independent one.
  describe.for(devices)('beside $id', (peer) => {
    const openPeer = () => openForTest(peer);

    test('both work at once, and one goes on when the other is held or closed', async () => {
      const [ours, theirs] = await Promise.all([kernelRig(open), kernelRig(openPeer)]);
      let values = Uint32Array.of(0, 100);
      const step = async ({ stream, add, upload }) => {
        using x = await upload(values);
        stream.launch(add, { threads: 2 }, [x, 1, 2]);
        values = await stream.read(x);
      };
      for (const parts of [ours, theirs, ours, theirs]) await step(parts);
      const gate = held(theirs.stream);
      await step(ours);
      await ours.device.synchronize();
      expect([ours, theirs].map(({ device }) => device.stats().pendingCommands)).toEqual([0, 1]);
      gate.release();
      await theirs.device.close();
      await step(ours);
      expect([...values]).toEqual([6, 106]);
    });

    test('mixing their objects throws WRONG_DEVICE', async () => {
      const { device, stream, add, x } = await commandRig(open);
      const theirs = await commandRig(openPeer);
      for (const mix of [
        () => stream.write(theirs.x, new Uint32Array(2)),
        () => stream.read(theirs.x),
        () => stream.copy(x, theirs.x),
        () => stream.copy(theirs.x, x),
        () => stream.fill(theirs.x, 0),
        () => stream.launch(add, { threads: 1 }, [theirs.x, 1, 1]),
        () => stream.launch(theirs.add, { threads: 1 }, [x, 1, 1]),
        () => stream.launchGraph(theirs.graph),
        () => stream.waitFor(theirs.occurred),
        () => stream.waitFor(theirs.stream),
        () => stream.record({ waitFor: [theirs.occurred] }),
        () => stream.external({ writes: [theirs.x] }, () => {}),
        () => stream.mapBuffer(theirs.shared, 'read'),
        () => stream.unmapBuffer(theirs.mapped),
        () => stream.free(theirs.x),
        () => device.waitFor(theirs.occurred),
        () => device.createEvent().record(theirs.stream),
      ]) {
        expect(mix, String(mix)).toThrow(gpuError('WRONG_DEVICE'));
      }
      expect(stream.pending).toBe(0);
      for (const mixed of [
        () => device.capture((recorder) => recorder.fill(theirs.x, 0)),
        () => stream.record({ timing: true }).elapsedTimeSince(theirs.stream.record({ timing: true })),
      ]) {
        expect(await failureOf(mixed()), String(mixed)).toEqual(gpuError('WRONG_DEVICE'));
      }
    });
  });
});
