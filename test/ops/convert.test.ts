import { dtypes } from 'gpu-streams';
import { loadOps } from 'gpu-streams/ops';
import { expect, test } from 'vitest';
import { range } from '../conformance/support/rig.ts';
import { runNumpy, scratch } from '../data/support/files.ts';
import { onEachCompiler } from '../kernels/support/compilers.ts';
import { download, numberOf, upload } from './support/floats.ts';

// From, to, values that fit and their results, and then values that do not. Those of f16 and bf16 are their bits.
const CASES = [
  ['u8', 'f16', [0, 1, 255], [0, 0x3c00, 0x5bf8], [], []],
  ['f32', 'f16', [1 + 2 ** -11, 65519, -Infinity], [0x3c00, 0x7bff, 0xfc00], [65520], [0x7c00]],
  ['f32', 'bf16', [1 + 2 ** -8, 1 + 3 * 2 ** -8, Number.NaN], [0x3f80, 0x3f82, 0x7fc0], [3.4e38], [0x7f80]],
  ['f16', 'f64', [0x3c01, 0xfc00], [1 + 2 ** -10, -Infinity], [], []],
  ['f64', 'f16', [1 + 2 ** -11 + 2 ** -40], [0x3c01], [1e300], [0x7c00]],
  ['bf16', 'i8', [0xc300, 0x4000], [-128, 2], [0x4300], [127]],
  ['f64', 'f32', [0.1, Number.NaN], [Math.fround(0.1), Number.NaN], [1e39], [Infinity]],
  ['f32', 'i32', [-(2 ** 31), 7], [-(2 ** 31), 7], [2 ** 31, -1.5, Number.NaN], [2 ** 31 - 1, -1, 0]],
  ['f32', 'u64', [2 ** 63], [2n ** 63n], [2 ** 64, -0.5, -Infinity], [2n ** 64n - 1n, 0n, 0n]],
  [
    'i64',
    'i32',
    [-5n, 2n ** 31n - 1n],
    [-5, 2 ** 31 - 1],
    [2n ** 31n, -(2n ** 32n)],
    [2 ** 31 - 1, -(2 ** 31)],
  ],
  ['i32', 'u64', [2 ** 31 - 1], [2n ** 31n - 1n], [-1], [0n]],
  ['u64', 'i64', [2n ** 63n - 1n], [2n ** 63n - 1n], [2n ** 63n], [2n ** 63n - 1n]],
];

onEachCompiler('convert', ({ open }) => {
  async function setUp() {
    const { device, stream } = await open();
    return { device, stream, ops: await loadOps(device) };
  }

  test('is exact, rounded or kept in range, and tells what does not fit', async () => {
    const { device, stream, ops } = await setUp();
    for (const [from, to, given, expected, misfitting, nearest] of CASES) {
      const attempt = async (list) => {
        const misfits = device.alloc('u32', 1);
        const y = ops.convert(stream, stream.upload(dtypes[from].Array.from(list), { dtype: from }), to, {
          misfits,
        });
        return [[...(await stream.read(y))], ...(await stream.read(misfits))];
      };
      expect(await attempt(given), `${from} to ${to}`).toEqual([expected, 0]);
      for (const [i, value] of misfitting.entries())
        expect(await attempt([value]), `${from} ${value} to ${to}`).toEqual([[nearest[i]], 1]);
    }
  });

  test('keeps small integers between any two dtypes, at any offset and length', async () => {
    const { device, stream, ops } = await setUp();
    const values = range(23, (i) => (i * 37) % 128);
    for (const from of Object.keys(dtypes))
      for (const to of Object.keys(dtypes))
        for (const start of [0, 1]) {
          const whole = device.alloc(to, 24);
          ops.convert(stream, upload(stream, values, from).subarray(start), to, {
            into: whole.subarray(start, 23),
          });
          expect((await download(stream, whole)).map(Number), `${from} to ${to}`).toEqual([...values, 0]);
        }
  });

  test('reads every f16, and rounds to it as NumPy does', async (context) => {
    const { stream, ops } = await setUp();
    const all = Uint16Array.from(range(2 ** 16));
    const widened = await stream.read(ops.convert(stream, stream.upload(all, { dtype: 'f16' }), 'f32'));
    expect(widened).toEqual(Float32Array.from(all, (bits) => numberOf(bits, 'f16')));

    const between = Float32Array.from(
      range(0x7c00, (bits) => (widened[bits] + widened[bits + 1]) / 2).slice(0, -1),
    );
    const { folder, write } = scratch();
    write('x', between);
    const expected = runNumpy(
      context,
      folder,
      "print(np.fromfile('x', 'f4').astype('f2').view('u2').tolist())",
    );
    expect([...(await stream.read(ops.convert(stream, stream.upload(between), 'f16')))]).toEqual(
      JSON.parse(expected),
    );
  });

  test.for(['u8', 'i16'])('normalises each channel of %s, whichever axis has them', async (dtype) => {
    const { stream, ops } = await setUp();
    const [mean, std] = [
      [1, 20, 100],
      [0.5, 2, 4],
    ];
    const values = range(720, (i) => (i * 7) % 256);
    for (const [shape, stride, axis] of [
      [[2, 3, 3, 40], 120],
      [[16, 5, 3, 3], 1],
      [[16, 3, 5, 3], 1, -1],
      [[16, 3, 15], 15],
      [[3, 240], 240, 0],
    ]) {
      const y = ops.convert(stream, upload(stream, values, dtype, shape), 'f32', { mean, std, axis });
      const channelOf = (i) => Math.floor(i / stride) % 3;
      expect(await download(stream, y)).toEqual(
        values.map((x, i) => (x - mean[channelOf(i)]) / std[channelOf(i)]),
      );
    }
  });
});
