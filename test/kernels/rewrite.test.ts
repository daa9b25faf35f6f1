import { describe, expect, test } from 'vitest';
import { compileByRewrite } from '../../packages/core/dist/compile/opencl-on-cuda.js';
import { preprocess } from '../../packages/core/dist/compile/rewrite/preprocessor.js';
import { translate } from '../../packages/core/dist/compile/rewrite/translate.js';
import { failureOf, gpuError } from '../conformance/support/rig.ts';
import { nvrtc, requestOf, TARGET } from './support/compilers.ts';
import { PITFALLS } from './support/pitfalls.ts';

const expanded = async (source) =>
  (await preprocess(requestOf(source), '')).map(({ text }) => text).join(' ');

describe('the preprocessor', () => {
  test.for([
    ['#define A B\n#define B A + 1\nA B', 'A + 1 B + 1'],
    ['#define F(x) x * G\n#define G(x) F(x)\nF(2)(9)', '2 * 9 * G'],
    ['#define F(x) [x]\nF(F(1)) F + F\n(\n(a, b))', '[ [ 1 ] ] F + [ ( a , b ) ]'],
    [
      '#define J(a, b) a ## b\n#define N 4\n#define K(a, b) J(a, b)\nJ(x, N) K(x, N) J(, y) J(<, <)',
      'xN x4 y <<',
    ],
    ['#define S(x) #x\nS( a  + "b\\n" )', '"a + \\"b\\\\n\\""'],
    ['#define P(f, ...) p(f, ## __VA_ARGS__)\nP(a) P(a, b, c)', 'p ( a ) p ( a , b , c )'],
    ['#define E()\n#define O (1)\nE() O', '( 1 )'],
    ['#define A 1 /* two\nlines */ + \\\r\n 2 // end\nA __LINE__ "//"', '1 + 2 4 "//"'],
    ["#if 0\n#if 1/0\n#else\nit's\n#endif\n#elif 1\nb\n#elif 1/0\n#else\nc\n#endif", 'b'],
    [
      '#define D\n#if defined D && !defined(E) && (0 && 1/0 || -1 > 0u) && 010 + 0x10 == 24 && -7 / 2 == -3\ny\n#endif',
      'y',
    ],
    ['#define F(x) x\nF(\n#ifdef F\n1\n#else\n2\n#endif\n)\n#undef F\nF(3)', '1 F ( 3 )'],
    ['#line 40 "other"\n__LINE__ __FILE__', '40 "other"'],
  ])('expands %j', async ([source, wanted]) => {
    expect(await expanded(source)).toBe(wanted);
  });

  const doubling = Array.from({ length: 40 }, (_, i) => `#define M${i + 1} M${i} M${i}\n`).join('');
  test.for([
    ['\n#if 1', /\(2\).*no #endif/],
    ['#else', /no #if/],
    ['#if 1 +\n#endif', /integer expression/],
    ['#error stop here', /stop here/],
    ['/* open', /no end/],
    ['#define F(a) a\nF(1, 2)', /takes 1 arguments, not 2/],
    ['#include "absent.h"', /absent\.h/],
    [`${doubling}M40`, /expand past/],
  ])('refuses case %#, and says why', async ([source, message]) => {
    const error = await failureOf(expanded(source));
    expect(error).toEqual(gpuError('COMPILE'));
    expect(error.log).toMatch(message);
  });
});

describe.skipIf(!nvrtc)('the rewrite, compiled but not run (needs NVRTC)', () => {
  const compile = (source, options = '') => compileByRewrite(TARGET, requestOf(source, `${options} -Werror`));

  test.for(PITFALLS)(
    '$name compiles without a warning, or is refused by name',
    async ({ source, options, refused }) => {
      if (refused) expect((await failureOf(compile(source, options))).log).toContain(refused);
      else expect((await compile(source, options)).code.length).toBeGreaterThan(0);
    },
  );

  test.for([
    ['float x = nan(0u);', 'nan'],
    ['printf("%v4f", 0);', 'printf'],
    ['__local int* __local p;', 'pointer that is itself __local'],
    ['float4 a, b; a = a + b;', 'operator'],
    ['int x __attribute__((aligned));', 'aligned'],
    ['\n#pragma pack(1)\n', 'pack'],
    ['half x;', 'half'],
  ])('refuses %s', async ([body, construct]) => {
    const error = await failureOf(compile(`\nkernel void k() { ${body} }`));
    expect(error).toEqual(gpuError('COMPILE'));
    expect(error.log).toMatch(new RegExp(`source\\([23]\\).*${construct}`));
  });

  test('a required block size is noted, wherever its attribute stands', async () => {
    const attribute = (x) => `__attribute__((reqd_work_group_size(${x}, 2 * 2, 1), vec_type_hint(int)))`;
    const { notes } = await compile(`
      kernel ${attribute(1)} void a(global int* o, local int* l) { *o = *l; }
      ${attribute(2)} kernel void b() {}
      kernel void ${attribute(3)} c(void) {}`);
    expect(notes).toEqual(['a', 'b', 'c'].map((name, i) => ({ name, requiredBlock: [i + 1, 4, 1] })));
  });

  test.for(['--std=c++20', '-cl-unknown', '--pre-include=a.h'])('refuses the option %s', async (option) => {
    expect((await failureOf(compile('kernel void k() {}', option))).log).toContain(option);
  });

  test('char is signed whatever the host says, and its other forms stay', async () => {
    const { source } = await translate(
      requestOf('char a; unsigned char b; char const unsigned c; signed char d;'),
    );
    expect(source).toContain('signed char a ; unsigned char b ; char const unsigned c ; signed char d ;');
  });
});
