import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findGroupFreeKernels } from '../../packages/core/dist/compile/group-use.js';
import { parseOptions } from '../../packages/core/dist/compile/options.js';
import { scratchFolder } from '../support/scratch.ts';
import { onEachCompiler } from './support/compilers.ts';

const SOURCE = `
  __attribute__((noinline)) size_t size_of(uint d) { return get_global_size(d); }
  __kernel void mark(__global uint* marks, __global uint* sizes) {
    size_t at = get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
    atomic_inc(marks + at);
    for (uint d = 0; d < 3; d++) {
      atomic_min(sizes + d, (uint)(size_of(d) + get_global_offset(d)));
      atomic_max(sizes + 3 + d, (uint)(size_of(d) + get_global_offset(d)));
    }
  }
  __kernel void by_group(__global uint* marks, __global uint* sizes, __local uint* unused) {
    atomic_inc(marks + get_group_id(0) * get_local_size(0) + get_local_id(0));
    barrier(CLK_LOCAL_MEM_FENCE);
    sizes[0] = get_global_size(0);
  }`;

onEachCompiler('the threads of OpenCL C', ({ open }) => {
  async function rig() {
    const { device, stream } = await open();
    const program = await device.compile(SOURCE);
    /** Expects each of the threads to have run once, and no other, and gives what they wrote to `sizes`. */
    async function run(name, config, more = [], queue = (...launch) => stream.launch(...launch)) {
      const count = [config.threads].flat().reduce((a, b) => a * b);
      using marks = device.alloc('u32', 8 * count + 2048);
      using sizes = stream.upload(Uint32Array.of(~0, ~0, ~0, 0, 0, 0));
      await queue(program.kernel(name), config, [marks, sizes, ...more]);
      expect(await stream.read(marks)).toEqual(new Uint32Array(marks.length).fill(1, 0, count));
      return [...(await stream.read(sizes))];
    }
    return { device, stream, run };
  }

  test('are exactly those asked for, along each axis, and each knows their number', async () => {
    const { run } = await rig();
    const sizes = [
      1,
      3,
      255,
      256,
      257,
      10_007,
      [17, 1],
      [16, 33],
      [37, 19],
      [1, 1, 5],
      [9, 15, 7],
      [8, 8, 5],
    ];
    const configs = [
      ...sizes.map((threads) => ({ threads })),
      { threads: 1009, exact: true },
      { threads: 1009, block: 96 },
      { threads: 1535, block: 512 },
      { threads: [11, 7, 5], block: [3, 5, 2] },
      { threads: [3, 7], block: [1, 4] },
    ];
    for (const config of configs) {
      const [x, y = 1, z = 1] = [config.threads].flat();
      expect(await run('mark', config), JSON.stringify(config)).toEqual([x, y, z, x, y, z]);
    }
  });

  test('are exact in a graph, and among batched launches', async () => {
    const { device, stream, run } = await rig();
    const replay = async (...launch) => stream.launchGraph(await device.capture((r) => r.launch(...launch)));
    expect((await run('mark', { threads: 1009 }, [], replay))[0]).toBe(1009);

    const add = (
      await device.compile('__kernel void add(__global uint* x) { x[get_global_id(0)]++; }')
    ).kernel('add');
    const [batching, x] = [device.createStream({ batchLaunches: true }), device.alloc('u32', 1024)];
    for (let threads = 1; threads <= 600; threads++) batching.launch(add, { threads }, [x]);
    expect(await batching.read(x)).toEqual(
      Uint32Array.from({ length: 1024 }, (_, i) => Math.max(600 - i, 0)),
    );
  });

  test('run in groups of one size if the kernel looks at its group', async () => {
    const { run } = await rig();
    for (const threads of [1000, 263]) expect((await run('by_group', { threads }, [5]))[0]).toBe(threads);
    await expect(run('by_group', { threads: 1000, block: 64 }, [5])).rejects.toThrow(
      /1000.*64.*exact: false/,
    );
  });
});

const groupFree = async (source, headers = {}, options = []) => {
  const request = { source, headers: new Map(Object.entries(headers)), options: parseOptions(options, true) };
  return ['a', 'b'].filter(await findGroupFreeKernels(request)).join('');
};
const A = '__kernel void a(__global int* x) { x[get_global_id(0)] = f(); }';

test.for([
  [
    'words in comments and other names',
    `// barrier\n${A} kernel void b() { int local_sum, group; /* get_local_id */ }`,
    'ab',
  ],
  ['another kernel', `${A} kernel void b() { barrier(0); }`, 'a'],
  [
    'a helper of a helper',
    `int g() { return get_group_id(0); } int f() { return g(); } ${A} kernel void b() {}`,
    'b',
  ],
  ['a macro', `#define f() \\\n get_local_size(0)\n${A} kernel void b() {}`, 'b'],
  [
    'either branch of an #if',
    `#if 1\n#define f() 1\n#else\n#define f() get_num_groups(0)\n#endif\n${A} kernel void b() {}`,
    'b',
  ],
  ['pasted tokens', `#define ID(kind) get_##kind##_id(0)\nint f() { return ID(local); } ${A}`, ''],
  ['a function that a macro names', `#define NAME(x) x\nint NAME(f)() { return get_local_id(0); } ${A}`, ''],
  ['a function that a macro writes', `#define MAKE(n) int n() { return get_local_id(0); }\nMAKE(f) ${A}`, ''],
  ['a file that a macro includes', `#include FILE\n${A}`, ''],
])('a kernel is known to ignore its group, or not, with %s', async ([, source, expected]) => {
  expect(await groupFree(source)).toBe(expected);
});

test('a use of groups is found in an option, a header and a file', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'outer.h'), '#include "inner.h"');
  writeFileSync(join(folder, 'inner.h'), 'int f() { return get_local_id(0); }');
  const source = `${A} kernel void b() {}`;
  expect(await groupFree(source, {}, ['-Df()=get_local_id(0)'])).toBe('b');
  expect(await groupFree(`#include "f.h"\n${source}`, { 'f.h': 'int f() { return get_local_id(0); }' })).toBe(
    'b',
  );
  expect(await groupFree(`#include "outer.h"\n${source}`, {}, [`-I${folder}`])).toBe('b');
});
