import { expect, test } from 'vitest';
import { gpuError } from '../conformance/support/rig.ts';
import { onEachCompiler } from './support/compilers.ts';

const SOURCE = `
  typedef double real;
  typedef real precise;
  typedef float4 colour;
  typedef struct { float mass; int id; double position[3]; } Body;
  struct Pair { int a, b; };
  __kernel void plain(__global float* y, __global const float* x, __constant uchar* table, char c, ushort s,
                      unsigned long n, __global void* any, __global const int2* restrict pairs) {}
  __kernel void named(real a, __global const precise* x, colour c, Body body, __global Body* bodies,
                      struct Pair pair, __global size_t* sizes) {}
  __kernel void shared(__local float* a, int n, __local Body* b) {}
  __kernel void none() {}`;

const NAMED = ['f64', 'const f64*', 'f32x4', 'bytes', 'void*', 'bytes', 'u64*'];

onEachCompiler('signatures', ({ info, open, rewrites }) => {
  const compiled = async (source = SOURCE) => (await open()).device.compile(source);

  test('are inferred, with const, through typedefs', async () => {
    const program = await compiled();
    expect(
      Object.fromEntries(program.kernelNames.map((name) => [name, program.kernel(name).signature])),
    ).toEqual({
      plain: ['f32*', 'const f32*', 'const u8*', 'i8', 'u16', 'u64', 'void*', 'const i32*'],
      named: NAMED,
      shared: ['local', 'i32', 'local'],
      none: [],
    });
  });

  test('are checked through typedefs and structs', async () => {
    const program = await compiled();
    const withEntry = (index, entry) => () => program.kernel('named', NAMED.with(index, entry));
    for (const [index, entry] of [
      [0, 'f32'],
      [0, 'i64'],
      [0, 'f64*'],
      [1, 'const f32*'],
      [1, 'bytes'],
      [2, 'f32'],
      [2, 'f32x3'],
      [2, 'i32x4'],
      [3, 'f64'],
      [4, 'local'],
      [5, 'i32'],
    ]) {
      expect(withEntry(index, entry), `${entry} at ${index}`).toThrow(TypeError);
      expect(withEntry(index, entry)).toThrow(`argument ${index + 1} of named as '${entry}'`);
    }
    for (const [index, entry] of [
      [0, 'bytes'],
      [1, 'const void*'],
      [1, 'u8*'],
      [4, 'f32*'],
      [5, 'i32x2'],
      [5, 'u64'],
    ]) {
      expect(withEntry(index, entry)().signature[index]).toBe(entry);
    }
  });

  test('need every __local pointer', async () => {
    const program = await compiled();
    expect(program.kernel('shared', ['local', 'i32', 'local']).signature).toEqual(['local', 'i32', 'local']);
    for (const signature of [
      ['local', 'i32'],
      ['f32*', 'i32', 'local'],
      ['local', 'i32', 'void*'],
    ])
      expect(() => program.kernel('shared', signature), String(signature)).toThrow(TypeError);
  });

  test('with entries that do not exist are refused', async () => {
    const program = await compiled();
    for (const entry of [
      'void',
      'const f32',
      'f32x5',
      'f32x4*',
      'const local',
      'out f32',
      'bytes*',
      undefined,
    ])
      expect(() => program.kernel('shared', ['local', entry, 'local']), String(entry)).toThrow(/like 'f32'/);
  });

  test.runIf(info.backend === 'cuda')(
    'may differ in sign, and give an address as an integer, on CUDA',
    async () => {
      const signature = ['u64', 'u32*', 'i8*', 'u8', 'i16', 'f32*', 'u8*', 'f16*'];
      expect((await compiled()).kernel('plain', signature).signature).toEqual(signature);
    },
  );

  test.skipIf(rewrites)(
    'cannot hold an image or a sampler, but the other kernels of the program run',
    async () => {
      const program = await compiled(`
      typedef image2d_t picture;
      __kernel void image(read_only image2d_t in) {}
      __kernel void hidden(picture in) {}
      __kernel void sampler(sampler_t how) {}
      __kernel void plain(int n) {}`);
      for (const name of ['image', 'hidden', 'sampler']) {
        for (const signature of [undefined, ['u64'], ['void*']]) {
          expect(() => program.kernel(name, signature), name).toThrow(gpuError('UNSUPPORTED'));
          expect(() => program.kernel(name, signature)).toThrow(/Images/);
        }
      }
      expect(program.kernel('plain').signature).toEqual(['i32']);
      expect((await compiled('__kernel void only(read_only image2d_t in) {}')).kernelNames).toEqual(['only']);
    },
  );
});
