import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { range, rig } from './support/rig.ts';

const FLOAT_MATH = {
  'sqrt(x)': Math.SQRT1_2,
  'rsqrt(x)': Math.SQRT2,
  'exp(x)': Math.exp(0.5),
  'exp2(x)': Math.SQRT2,
  'log(x)': -Math.LN2,
  'log2(x)': -1,
  'pow(x, 3.0f)': 0.125,
  'sin(x)': Math.sin(0.5),
  'cos(x)': Math.cos(0.5),
  'tanh(x)': Math.tanh(0.5),
  'atan2(x, 2.0f)': Math.atan2(0.5, 2),
  'fabs(-x)': 0.5,
  'floor(-x)': -1,
  'ceil(x)': 1,
  'round(x)': 1,
  'fmod(x, 0.375f)': 0.125,
  'fmin(x, 0.25f) + fmax(x, 2.0f)': 2.25,
  'min(x, 0.25f) + max(x, 2.0f)': 2.25,
  'clamp(x, 1.0f, 2.0f)': 1,
  'mix(2.0f, 4.0f, x)': 3,
  'fma(x, 4.0f, 1.0f) + mad(x, 2.0f, 1.0f)': 5,
  'native_divide(native_sqrt(x * 8.0f), 4.0f) * sign(-x)': -0.5,
  'x * M_PI_F': Math.PI / 2,
  '(x < INFINITY) + (x < FLT_MAX) + (isnan(x) ? 5 : 0)': 2,
  'as_float(as_uint(x) + 0x800000u)': 1,
};

const INTEGER_MATH = {
  'min(x, 5u) + max(x, 20u)': 25,
  'clamp(x, 1u, 3u)': 3,
  'abs(-(int)x)': 12,
  'popcount(x)': 2,
  'clz(x)': 28,
  'mul_hi(x, 0x80000000u)': 6,
  'rotate(x, 30u)': 3,
  'select(1u, 2u, x) + convert_uint(x * 0.3f)': 5,
  'UINT_MAX - x': 2 ** 32 - 13,
  '(uint)(((ulong)x << 40) >> 38)': 48,
  'sizeof(uchar) + sizeof(ushort) + sizeof(uint) + sizeof(ulong) + sizeof(long)': 23,
};

onEachDevice('the portable subset of OpenCL C', ({ open }) => {
  /** Compiles `source`, runs its kernel `run` on one buffer, and gives what the buffer then holds. */
  async function run(source, config, values, dtype = 'u32') {
    const { device, stream, upload, download } = await rig(open);
    const x = await upload(values, dtype);
    stream.launch((await device.compile(source)).kernel('run', [`${dtype}*`]), config, [x]);
    return download(x);
  }

  /** The value of each expression, with `x` read from memory so that the compiler cannot fold it. */
  function evaluate(expressions, type, dtype, values) {
    const lines = Object.keys(expressions).map((expression, i) => `out[${i}] = ${expression};`);
    const source = `__kernel void run(__global ${type}* out) { ${type} x = out[0];\n${lines.join('\n')} }`;
    return run(source, { grid: 1, block: 1 }, values, dtype);
  }

  test('work-item functions', async () => {
    const source = `
      __kernel void run(__global uint* out) {
        size_t i = get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
        uint digits = 0;
        for (uint axis = 0; axis < 3; axis++) digits = digits * 100 + get_group_id(axis) * 10 + get_local_id(axis);
        out[i] = digits;
      }`;
    const digits = (id, block) => Math.floor(id / block) * 10 + (id % block);
    const expected = range(
      6 * 6 * 4,
      (i) =>
        digits(i % 6, 3) * 10_000 + digits(Math.floor(i / 6) % 6, 2) * 100 + digits(Math.floor(i / 36), 2),
    );
    expect(await run(source, { grid: [2, 3, 2], block: [3, 2, 2] }, new Uint32Array(144))).toEqual(expected);
  });

  test('__local arrays, barriers, helper functions and __constant tables', async () => {
    const source = `
      __constant uint WEIGHTS[2] = {1, 1000};
      uint weigh(uint value, uint group) { return value * WEIGHTS[group]; }
      static inline void fold(__local uint* cells, uint i, uint width) { if (i < width) cells[i] += cells[i + width]; }
      __kernel void run(__global uint* restrict x) {
        __local uint cells[64];
        __private uint i = get_local_id(0);
        cells[i] = x[get_global_id(0)];
        for (uint width = 32; width > 0; width /= 2) {
          barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
          fold(cells, i, width);
        }
        if (i == 0) x[get_global_id(0)] = weigh(cells[0], get_group_id(0));
      }`;
    const sums = await run(source, { grid: 2, block: 64 }, range(128));
    expect([sums[0], sums[64]]).toEqual([2016, 6_112_000]);
  });

  test('32-bit atomics, on global and local memory', async () => {
    const source = `
      __kernel void run(__global uint* x) {
        __local uint count;
        uint i = get_global_id(0);
        if (get_local_id(0) == 0) count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&count);
        atomic_add(&x[0], i);
        atomic_sub(&x[1], 2u);
        atomic_inc(&x[2]);
        atomic_dec(&x[3]);
        atomic_min(&x[4], i + 5);
        atomic_max(&x[5], i);
        atomic_and(&x[6], ~(1u << (i % 4)));
        atomic_or(&x[7], 1u << (i % 4));
        atomic_xor(&x[8], i + 1);
        if (atomic_xchg(&x[9], 1u) == 1000) atomic_inc(&x[10]);
        if (atomic_cmpxchg(&x[11], 1000u, 7u) == 1000) atomic_inc(&x[12]);
        atomic_min((volatile __global int*)&x[13], -(int)i);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) atomic_add(&x[14], count);
      }`;
    const start = range(15, (i) => (i === 5 ? 0 : 1000));
    expect(await run(source, { grid: 4, block: 64 }, start)).toEqual([
      33_640,
      488,
      1256,
      744,
      5,
      255,
      992,
      1007,
      744,
      1,
      1001,
      7,
      1001,
      2 ** 32 - 255,
      1256,
    ]);
  });

  test('vector loads, stores and components', async () => {
    const source = `
      __kernel void run(__global uint* x) {
        __global uint4* quads = (__global uint4*)x;
        uint4 quad = quads[0];
        uchar4 bytes = ((__global const uchar4*)x)[3];
        quad.x += quad.y + quad.z;
        quad.w = bytes.x + bytes.w;
        quads[1] = quad;
      }`;
    const x = await run(source, { grid: 1, block: 1 }, [1, 2, 3, 0x05000004, 0, 0, 0, 0]);
    expect(x.slice(4)).toEqual([6, 2, 3, 9]);
  });

  test('floating-point math', async () => {
    const cases = Object.entries(FLOAT_MATH);
    const results = await evaluate(FLOAT_MATH, 'float', 'f32', new Float32Array(cases.length).fill(0.5));
    for (const [i, [expression, value]] of cases.entries())
      expect(results[i], expression).toBeCloseTo(value, 5);
  });

  test('integer math', async () => {
    const expected = Object.values(INTEGER_MATH);
    expect(await evaluate(INTEGER_MATH, 'uint', 'u32', new Uint32Array(expected.length).fill(12))).toEqual(
      expected,
    );
  });
});
