import { expect, test } from 'vitest';
import { runScript } from '../support/child.ts';
import { cuda } from '../support/devices.ts';

test('a device fault ends maps and operators, and starts no queued job', async ({ skip }) => {
  const device = cuda?.id;
  skip(!device, 'needs CUDA: only there does an illegal address leave the process alive');
  const { status, stdout, stderr } = await runScript(new URL('scripts/fault.mjs', import.meta.url), {
    device,
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(JSON.parse(stdout)).toEqual({ codes: Array(3).fill('DEVICE_FAULT'), started: 2, sourcesClosed: 2 });
});
