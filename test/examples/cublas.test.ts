import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';

const EXAMPLE = new URL('../../examples/dist/cublas.js', import.meta.url);
const N = 512;

const LIST_PYTHON_COPIES = `
import glob, sys
for folder in sys.path: print(*glob.glob(folder + '/nvidia/*/lib/libcublas.so.1[23]'), sep='\\n')`;

/** cuBLAS comes with the CUDA toolkit, and with NVIDIA's Python packages. */
function findCublas() {
  const python = spawnSync('python3', ['-c', LIST_PYTHON_COPIES], { encoding: 'utf8' });
  const toolkit = [13, 12].map((version) => `/usr/local/cuda/lib64/libcublas.so.${version}`);
  return [...toolkit, ...(python.stdout ?? '').split('\n')].find((path) => existsSync(path));
}

function firstRowEntry(column) {
  let sum = 0;
  for (let k = 0; k < N; k++) sum += (k % 7) * ((k * N + column) % 5);
  return sum;
}

onEachDevice('the cuBLAS example', ({ info }) => {
  test.runIf(info.backend === 'cuda')('multiplies between a write and a read', async ({ skip }) => {
    const library = findCublas();
    skip(!library, 'cuBLAS is not installed');
    const { status, stdout, stderr } = await runScript(EXAMPLE, {
      device: info.id,
      args: ['--library', library],
    });
    expect(status, stdout + stderr).toBe(0);
    expect(stdout).toContain(`starts with ${[0, 1, 2, 3].map(firstRowEntry).join(', ')}\n`);
    expect(stdout).toContain(`${N * N} of ${N * N} entries match`);
  });

  test.runIf(info.backend !== 'cuda')('says that it needs CUDA', async () => {
    const { status, stderr } = await runScript(EXAMPLE, { device: info.id });
    expect([status, stderr]).toEqual([1, `cuBLAS needs a CUDA device, and this is ${info.id}\n`]);
  });
});
