import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { devices } from '../support/devices.js';
import { scratchFolder } from '../support/scratch.ts';
import { gpuStreams } from './command.js';

test('--help names the commands, and an unknown one fails', () => {
  expect(gpuStreams(['--help'])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/info.*scan.*build/s),
  });
  expect(gpuStreams(['scna'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Did you mean scan?'),
  });
});

test('info lists the drivers, and tests every device', () => {
  const { status, stdout, stderr } = gpuStreams(['info', '--json']);
  expect(status, stdout + stderr).toBe(0);
  const report = JSON.parse(stdout);
  expect(report.drivers.map((driver) => driver.name).sort()).toEqual(['cuda', 'nvrtc', 'opencl']);
  for (const info of devices) {
    const capabilities = expect.objectContaining({ languages: expect.arrayContaining(['opencl']) });
    expect(report.devices).toContainEqual({ ...info, capabilities, selfTest: { passed: true } });
    expect(report.openclCompilers[info.id]).toBe('driver');
  }
});

test('info reads well without --json', () => {
  const { stdout } = gpuStreams(['info']);
  expect(stdout).toContain(`${devices[0].id}: ${devices[0].name}`);
  expect(stdout).toMatch(/self-test +passed/);
  expect(stdout).toMatch(/OpenCL C +the driver's compiler/);
  expect(stdout).not.toMatch(/undefined|\[object/);
});

test('with no device, info and scan fail and say what to install', () => {
  const env = {
    CUDA_VISIBLE_DEVICES: '',
    OCL_ICD_VENDORS: scratchFolder(),
    OCL_ICD_FILENAMES: undefined,
    GPU_STREAMS_DEVICE: undefined,
  };
  for (const command of ['info', 'scan']) {
    const { status, stdout, stderr } = gpuStreams([command], { env });
    expect(status).toBe(1);
    expect(stdout + stderr).toContain('pocl-opencl-icd');
  }
});

test.each([
  ['absent.node', 'no such file'],
  ['damaged.node', 'file too short'],
])('GPU_STREAMS_ADDON=%s is explained', (name, reason) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'damaged.node'), 'text');
  const { status, stdout, stderr } = gpuStreams(['info'], { env: { GPU_STREAMS_ADDON: join(folder, name) } });
  expect(status).toBe(1);
  expect(stdout + stderr).toContain(`${join(folder, name)}: ${reason}`);
  expect(stdout + stderr).toContain('or unset it');
});

test('info lists each optional part, and the remedy for one that is missing', () => {
  const env = { GPU_STREAMS_ONNXRUNTIME: '/absent', GPU_STREAMS_LIBTORCH: '/absent' };
  const { status, stdout } = gpuStreams(['info'], { env });
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /onnxruntime +missing, for \.onnx models: .*\/absent.*\n +→ Run "npm install onnxruntime-node"/,
  );
  expect(stdout).toMatch(/libtorch +missing, for \.pt2 models: .*\n +→ .*pip install torch/);
  expect(stdout).toMatch(/nvjpeg +(found|missing.*\n +→ Install nvJPEG)/);
  for (const name of ['nvrtc', 'sharp', 'nvjpeg', 'rxjs'])
    expect(stdout).toMatch(new RegExp(`^  ${name} +(found|missing)`, 'm'));
});
