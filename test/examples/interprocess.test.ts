import { expect, test } from 'vitest';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';

const EXAMPLE = new URL('../../examples/dist/interprocess.js', import.meta.url);

onEachDevice('the interprocess example', ({ info }) => {
  test.runIf(info.backend === 'cuda')("holds a read back until another process's kernel ends", async () => {
    const { status, stdout, stderr } = await runScript(EXAMPLE, { device: info.id });
    expect(status, stdout + stderr).toBe(0);
    const [, writer, reader] = stdout.match(/Process (\d+) writes, process (\d+) reads/);
    expect(reader).not.toBe(writer);
    expect(stdout.match(/saw 256 of 256 new values/g), stdout).toHaveLength(3);
    // Only a read that was queued early shows that the event did the ordering, and only a round after the
    // first shows that the importer follows later recordings.
    expect(stdout).toMatch(/Round [23]: a read queued while the kernel ran/);
  });

  test.runIf(info.backend !== 'cuda')('says that it needs CUDA', async () => {
    const { status, stderr } = await runScript(EXAMPLE, { device: info.id });
    expect([status, stderr]).toEqual([1, `Interprocess events need a CUDA device, and this is ${info.id}\n`]);
  });
});
