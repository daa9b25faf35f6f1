import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { failureOf, gpuError } from '../conformance/support/rig.ts';
import { scratchFolder } from '../support/scratch.ts';
import { onEachCompiler } from './support/compilers.ts';
import { PITFALLS } from './support/pitfalls.ts';

const storing = (expression, before = '') =>
  `${before}\n__kernel void k(__global int* o) { o[0] = ${expression}; }`;

onEachCompiler('OpenCL C', ({ open, rewrites }) => {
  test.for(PITFALLS)('$name is right, or refused by name', async ({ source, wanted, options, refused }) => {
    const { run } = await open();
    const result = run(source, new BigInt64Array(2), { options, config: { grid: 1, block: 32 } });
    if (!(rewrites && refused)) return expect((await result)[0]).toBe(wanted);
    const error = await failureOf(result);
    expect(error).toEqual(gpuError('COMPILE'));
    expect(error.log).toContain(refused);
  });

  test('a program says which compiler made it', async () => {
    const { device } = await open();
    expect((await device.compile(storing(1))).compiler).toBe(rewrites ? 'rewrite' : 'driver');
  });

  test.for([
    [['-DV=40 + 2'], 'V'],
    ['-DV=40 + 2 -DW=1', '(V) * W'],
    ['-D V="40 + 2"', 'V'],
    [['-D', 'V=42'], 'V'],
    [['--define-macro=V=42'], 'V'],
    [['-DA=40 -DB=2'], 'A + B'],
    [['-DT=float', '-DU=uchar'], '(T)42.5f + (U)256'],
    [['-DTWICE(x)=2 * (x)'], 'TWICE(21)'],
    [['-DS="abc"'], 'sizeof(S) + 38'],
    [['-DV=1', '-UV', '-DV=41', '-DONE', '-Werror', '-cl-mad-enable'], 'V + ONE'],
  ])('the options %j mean the same everywhere', async ([options, expression]) => {
    const { run } = await open();
    expect(await run(storing(expression), new Int32Array(1), { options })).toEqual([42]);
  });

  test('-Werror turns a warning into an error, whatever is cached', async () => {
    const { device, run } = await open();
    const source = storing(42, '#warning careful');
    expect(await run(source, new Int32Array(1))).toEqual([42]);
    const error = await failureOf(device.compile(source, { options: ['-Werror'] }));
    expect(error).toEqual(gpuError('COMPILE'));
    expect(error.log).toContain('careful');
  });

  test('the options of one compile do not reach the next', async () => {
    const { device, run } = await open();
    const unique = () => `// ${Math.random()}`;
    const flags = '-w -cl-single-precision-constant -cl-fast-relaxed-math';
    for (const options of ['-Werror', flags]) await device.compile(storing(1, unique()), { options });
    const source = `#warning careful
      #ifdef __FAST_RELAXED_MATH__
      #error relaxed
      #endif
      __kernel void k(__global float* o) { o[0] = isnan(o[0] * 0.0f); o[1] = sizeof(1.0); } ${unique()}`;
    expect(await run(source, Float32Array.of(Infinity, 0))).toEqual([1, 8]);
    const strict = device.compile(storing(1, `#warning careful\n${unique()}`), { options: '-Werror' });
    expect(await failureOf(strict)).toEqual(gpuError('COMPILE'));
  });

  test('macros in the options leave the line numbers of the log alone', async () => {
    const { device } = await open();
    const error = await failureOf(device.compile(storing('misspelt', '\n'), { options: '-DA -DB' }));
    expect(error.log).toMatch(/(:3:|\(3\)).*misspelt/);
  });

  test('headers are found by name, also from each other, and a changed one counts', async () => {
    const { run } = await open();
    for (const value of [5, 6]) {
      const headers = {
        'lib/twice.h': '#include "value.h"\nint twice(__global int* o) { return VALUE << 33; }',
        'lib/value.h': `\ufeff#pragma once\r\n#define VALUE (o[0] + ${value})\r\n`,
      };
      const source = storing('twice(o)', '#include <lib/twice.h>');
      expect(await run(source, new Int32Array(1), { headers })).toEqual([2 * value]);
    }
  });

  test('a folder of -I may have a space in its name, and a changed file counts', async () => {
    const { run } = await open();
    const folder = join(scratchFolder(), 'my headers');
    mkdirSync(folder);
    for (const value of [5, 6]) {
      writeFileSync(join(folder, 'value.h'), `#define VALUE ${value}\n`);
      const source = storing('VALUE', '#include "value.h"');
      expect(await run(source, new Int32Array(1), { options: ['-I', folder] })).toEqual([value]);
    }
  });

  test('a kernel with an attribute before void is OpenCL C, and its required block is the default', async () => {
    const { device, stream } = await open();
    const program = await device.compile(`
      #define SIDE 4
      kernel __attribute__((reqd_work_group_size(2 * SIDE, SIDE, 1), vec_type_hint(int))) void k(global int* o) {
        o[0] = get_local_size(0); o[1] = get_local_size(1); o[2] = get_num_groups(0);
      }`);
    const [kernel, out] = [program.kernel('k'), device.alloc('i32', 3)];
    stream.launch(kernel, { threads: [17, 4], exact: false }, [out]);
    expect([...(await stream.read(out))]).toEqual([8, 4, 3]);
    expect(() => stream.launch(kernel, { grid: 1, block: 32 }, [out])).toThrow(/requires.*8 x 4 x 1/);
    expect(() => stream.launch(kernel, { threads: [17, 4] }, [out])).toThrow(/exact: false/);
  });

  test('bad headers and options are refused by name', async () => {
    const { device } = await open();
    for (const [options, message] of [
      [{ headers: { '../up.h': '' } }, /up\.h/],
      [{ headers: { '/root.h': '' } }, /root\.h/],
      [{ headers: { 'a.h': 1 } }, /a\.h/],
      [{ headers: ['a.h'] }, /headers/],
      [{ options: ['-D'] }, /-D/],
      [{ options: ['-D1=2'] }, /-D1=2/],
      [{ instantiate: ['k<1>'] }, /CUDA C\+\+/],
    ]) {
      const error = await failureOf(device.compile(storing(1), options));
      expect(error).toBeInstanceOf(TypeError);
      expect(error.message).toMatch(message);
    }
  });
});
