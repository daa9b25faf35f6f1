import { expect, test } from 'vitest';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';
import { scratchFolder } from '../support/scratch.ts';

async function discover(env) {
  const { status, stdout, stderr } = await runScript(new URL('scripts/discover.js', import.meta.url), {
    env: { GPU_STREAMS_DEVICE: undefined, ...env },
  });
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

test('the default device is the first of CUDA, an OpenCL GPU and an OpenCL CPU', async () => {
  const { devices, opened } = await discover({});
  const best =
    devices.find((info) => info.backend === 'cuda') ??
    devices.find((info) => info.kind === 'gpu') ??
    devices[0];
  expect(opened).toBe(best.id);
});

test('an unknown GPU_STREAMS_DEVICE is an error, not a reason to pick another device', async () => {
  const { code, message } = await discover({ GPU_STREAMS_DEVICE: 'opencl:99' });
  expect(code).toBe('NO_DEVICE');
  expect(message).toContain('opencl:99');
});

test('with no device, the error says what was tried and what to install', async () => {
  const noVendors = scratchFolder();
  const { devices, code, message } = await discover({
    CUDA_VISIBLE_DEVICES: '-1',
    OCL_ICD_VENDORS: noVendors,
    OCL_ICD_FILENAMES: undefined,
  });
  expect(devices).toEqual([]);
  expect(code).toBe('NO_DEVICE');
  for (const part of [/cuda/i, /opencl/i, /install/i, /pocl/i]) expect(message).toMatch(part);
});

onEachDevice('discovery', ({ info }) => {
  test('GPU_STREAMS_DEVICE picks the device', async () => {
    expect((await discover({ GPU_STREAMS_DEVICE: info.id })).opened).toBe(info.id);
  });
});
