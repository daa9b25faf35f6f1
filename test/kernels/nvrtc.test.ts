import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { describeCudaKernel } from '../../packages/core/dist/compile/cpp-names.js';
import { compileCudaCpp } from '../../packages/core/dist/compile/cuda-cpp.js';
import { variablesOf } from '../../packages/core/dist/compile/image.js';
import { chooseNvrtc } from '../../packages/core/dist/compile/nvrtc.js';
import { inferSignature } from '../../packages/core/dist/compile/signature.js';
import { findHeaders } from '../../packages/core/dist/compile/toolkit.js';
import { cudaLibraryFolders } from '../../packages/support/dist/index.js';
import { failureOf, gpuError } from '../conformance/support/rig.ts';
import { scratchFolder } from '../support/scratch.ts';
import { nvrtc, requestOf, setEnv, TARGET } from './support/compilers.ts';
import { BLOCK_REDUCTION, GROUPS, TENSOR_CORES, VARIABLES } from './support/cuda-sources.ts';

describe('the choice of NVRTC', () => {
  const INSTALLED = {
    thirteen: { path: 'thirteen', major: 13, minor: 0, architectures: [75, 90, 120] },
    twelve: { path: 'twelve', major: 12, minor: 6, architectures: [50, 70, 75, 90] },
  };
  const choose = (libraries, driverVersion, architecture) =>
    chooseNvrtc(
      libraries,
      { driverVersion, architecture },
      async (name) => INSTALLED[name] ?? Promise.reject(new Error('absent')),
    );

  test.for([
    [['absent', 'thirteen', 'twelve'], 13_000, 90, 'thirteen -arch=sm_90'],
    [['thirteen', 'twelve'], 12_040, 90, 'twelve -arch=sm_90'],
    [['thirteen', 'twelve'], 13_000, 70, 'twelve -arch=sm_70'],
    [['twelve', 'thirteen'], 13_000, 120, 'thirteen -arch=sm_120'],
    [['twelve'], 13_000, 120, 'twelve -arch=compute_90'],
  ])('among %j, for driver %d and sm_%d, is %s', async ([libraries, driver, architecture, wanted]) => {
    const { path, architectureOption } = await choose(libraries, driver, architecture);
    expect(`${path} ${architectureOption}`).toBe(wanted);
  });

  test.for([
    [['thirteen'], 12_080, 90, /13\.0, which is newer than the driver/],
    [['thirteen'], 13_000, 70, /no longer compiles for sm_70/],
    [['twelve'], 12_040, 100, /newer than the driver/],
    [['absent'], 13_000, 90, /not found.*CUDA_PATH/],
  ])(
    'among %j, for driver %d and sm_%d, fails with the reason',
    async ([libraries, driver, architecture, reason]) => {
      const error = await failureOf(choose(libraries, driver, architecture));
      expect(error).toEqual(gpuError('UNSUPPORTED'));
      expect(error.message).toMatch(reason);
    },
  );

  test("looks in pip's wheels, and takes headers of the same major version", async () => {
    const environment = scratchFolder();
    const wheels = join(environment, 'lib/python3.12/site-packages/nvidia');
    for (const folder of ['cuda_nvrtc/lib', 'cuda_runtime/include', 'cuda_cccl/include'])
      mkdirSync(join(wheels, folder), { recursive: true });
    writeFileSync(join(wheels, 'cuda_runtime/include/cuda_runtime_api.h'), '#define CUDART_VERSION  12080');
    setEnv('VIRTUAL_ENV', environment);
    expect(await cudaLibraryFolders()).toContain(join(wheels, 'cuda_nvrtc/lib'));
    const library = join(wheels, 'cuda_nvrtc/lib/libnvrtc.so.12');
    expect((await findHeaders(library, 12)).folders).toEqual(
      ['cuda_runtime', 'cuda_cccl'].map((wheel) => join(wheels, wheel, 'include')),
    );
    expect(await findHeaders(library, 11)).toBeUndefined();

    const whole = scratchFolder();
    for (const folder of ['crt', 'cub']) mkdirSync(join(whole, 'include', folder), { recursive: true });
    for (const name of ['cuda_runtime_api.h', 'crt/mma.h'])
      writeFileSync(join(whole, 'include', name), '#define CUDART_VERSION 12040');
    setEnv('CUDA_PATH', whole);
    expect((await findHeaders(library, 12)).folders).toEqual([join(whole, 'include')]);
  });
});

test.for([
  ['scale(float*, float const*, unsigned int)', [8, 8, 4], 'scale', ['f32*', 'const f32*', 'u32']],
  ['(anonymous namespace)::fill(void*, bool)', [8, 1], 'fill', ['void*', 'u8']],
  [
    'void ns::gemm<32, (Mode)1>(__half const*, long long)',
    [8, 8],
    'ns::gemm<32, (Mode)1>',
    ['const f16*', 'i64'],
  ],
  [
    'void k<Pair<int, int> >(Pair<int, int>, Pair<int, int> const*)',
    [8, 8],
    'k<Pair<int, int> >',
    ['bytes', 'const void*'],
  ],
  [
    'k(float3, uchar4*, ulonglong2, float const**, float (*) [4])',
    [12, 8, 16, 8, 8],
    'k',
    ['f32x3', 'u8*', 'u64x2', 'void*', 'f32*'],
  ],
  ['k()', [], 'k', []],
])('the symbol %s gives a name and a signature', ([declaration, sizes, name, signature]) => {
  const kernel = describeCudaKernel({ declaration, parameters: sizes.map((size) => ({ size })) });
  expect([kernel.name, inferSignature(kernel)]).toEqual([name, signature]);
});

const toolkit = nvrtc && (await findHeaders(nvrtc.path, nvrtc.major));

describe.skipIf(!nvrtc)('CUDA C++, compiled but not run (needs NVRTC)', () => {
  let cache = '';
  beforeEach(() => {
    cache = scratchFolder();
    setEnv('GPU_STREAMS_CACHE_DIR', cache);
  });
  const compile = (source, { options, headers, instantiate } = {}) =>
    compileCudaCpp(TARGET, requestOf(source, options, headers), instantiate);

  test.for([
    [['-DT=float', '-DV=1 + 2'], 'sizeof(T) == 4 && V == 3'],
    [['-DS="a b"'], 'sizeof(S) == 4'],
    ['-D N=2 --std=c++20', 'N == 2 && __cplusplus > 201703'],
    [['-arch=sm_90a'], '__CUDA_ARCH_FEAT_SM90_ALL'],
  ])('takes the options %j', async ([options, condition]) => {
    await compile(`static_assert(${condition}, "");`, { options });
    expect(await failureOf(compile(`static_assert(!(${condition}), "");`, { options }))).toEqual(
      gpuError('COMPILE'),
    );
  });

  test('-Werror refuses a source with a warning', async () => {
    const source = '__global__ void k() { int unused; }';
    await compile(source);
    expect((await failureOf(compile(source, { options: '-Werror' }))).log).toMatch(/\(1\).*unused/);
  });

  test('templates are instantiated, from headers too, and the result is cached', async () => {
    const headers = {
      'lib/k.h': '#include "n.h"\ntemplate <int A> __global__ void k() {}',
      'lib/n.h': '#define N 3',
    };
    for (let round = 0; round < 2; round++) {
      const { symbols } = await compile('#include "lib/k.h"', { headers, instantiate: ['k<N>', 'k<4>'] });
      expect(symbols).toEqual(['_Z1kILi3EEvv', '_Z1kILi4EEvv']);
      expect(readdirSync(cache)).toHaveLength(1);
    }
  });

  test("a source that includes one of the user's files is not cached", async () => {
    const path = join(scratchFolder(), 'empty.h');
    writeFileSync(path, '');
    await compile(`#include "${path}"`);
    await compile('#include <empty.h>', { options: [`-I${dirname(path)}`] });
    await compile('#include NAME', { options: [`-DNAME="${path}"`] });
    expect(readdirSync(cache)).toEqual([]);
  });

  test('variables are listed, from a cubin and from PTX', async () => {
    for (const options of [[], ['-arch=compute_90']]) {
      const { code } = await compile(`${VARIABLES} __global__ void say() { printf("hello"); }`, { options });
      expect(variablesOf(code).sort()).toEqual(['_ZN5stats5callsE', 'table']);
    }
  });

  test.skipIf(!toolkit).for(Object.entries({ TENSOR_CORES, BLOCK_REDUCTION, GROUPS }))(
    "%s finds the toolkit's headers, and is cached (needs a toolkit)",
    async ([, source]) => {
      await compile(source);
      expect(readdirSync(cache)).toHaveLength(1);
    },
  );
});
