import { expect, test } from 'vitest';
import { compileByRewrite } from '../../packages/core/dist/compile/opencl-on-cuda.js';
import { gatherSource } from '../../packages/data/dist/delivery/gather-kernel.js';
import { range } from '../conformance/support/rig.ts';
import { nvrtc, onEachCompiler, requestOf, TARGET } from '../kernels/support/compilers.ts';
import { collect, datasetOf, loaderOf, valuesOf } from './support/loading.ts';

const UNITS = [1, 2, 4, 8, 16];

test.skipIf(!nvrtc).for(UNITS)(
  'the gather kernel for units of %i bytes compiles for CUDA through the rewrite',
  async (unit) => {
    const { code } = await compileByRewrite(TARGET, requestOf(gatherSource(unit), '-Werror'));
    expect(Buffer.from(code).includes('gather_rows')).toBe(true);
  },
);

onEachCompiler('the gather kernel', ({ open }) => {
  test('copies rows in units of every size, in the order of the host', async () => {
    const { device } = await open();
    const fieldOf = (width) => ({
      data: Uint8Array.from(range(50 * width, (i) => i % 251)),
      shape: [50, width],
    });
    const dataset = await datasetOf(Object.fromEntries(UNITS.map((unit) => [unit, fieldOf(301 * unit)])));
    const view = dataset.select(range(70, (i) => (i * i) % 50));
    const epochOf = (options) =>
      collect(loaderOf(view, { batchSize: 32, shuffle: true, seed: 1, ...options }), async ({ data }) =>
        (await Promise.all(Object.values(data).map(valuesOf))).join(),
      );
    expect(await epochOf({ device, cache: 'device' })).toEqual(await epochOf({}));
  });
});
