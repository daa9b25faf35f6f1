import { readFileSync } from 'node:fs';
import { dtypes } from 'gpu-streams';
import { openDataset } from 'gpu-streams/data';
import { describe, expect, test } from 'vitest';
import { failureOf, gpuError, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { npy, runNumpy, safetensors, scratch } from './support/files.ts';
import { CACHES, readField } from './support/loading.ts';

const converted = async (data, as, dtype = undefined) =>
  (await readField({ data, dtype, as }, { batchSize: 2 ** 16 })).values;

describe('as', () => {
  test("gives NumPy's values for every pair of its dtypes, from either byte order", async (context) => {
    const { folder, path } = scratch();
    const codes = ['u1', 'i1', 'u2', 'i2', 'u4', 'i4', 'u8', 'i8', 'f2', 'f4', 'f8'];
    runNumpy(
      context,
      folder,
      `import itertools, warnings
warnings.simplefilter('ignore')
random = np.random.default_rng(1)
for i, (a, b) in enumerate(itertools.product(${JSON.stringify(codes)}, repeat=2)):
  x = np.frombuffer(random.bytes(4096), a)
  x = np.concatenate([x, np.arange(-200, 200).astype(a), (random.normal(size=400) * 10.0 ** random.integers(-9, 19, 400)).astype(a)])
  x = x[np.isfinite(x)]
  y = x.astype(b)
  fits = np.isfinite(y) if b[0] == 'f' else np.array([p == q for p, q in zip(x.tolist(), y.tolist())])
  np.save(a + b, x[fits].astype('<>'[i % 2] + a))
  y[fits].tofile(a + b)`,
    );
    for (const from of codes) {
      for (const to of codes) {
        const as = to[0] + 8 * Number(to[1]);
        const { values } = await readField({ path: path(`${from}${to}.npy`), as }, { batchSize: 4096 });
        const expected = new dtypes[as].Array(Uint8Array.from(readFileSync(path(from + to))).buffer);
        expect(values.length).toBeGreaterThan(100);
        expect(values.join(), `${from} as ${as}`).toBe(expected.join());
      }
    }
  });

  test('widens every 16-bit float exactly, and back', async () => {
    const all = Uint16Array.from(range(2 ** 16));
    const asFloats = new Float32Array(Uint32Array.from(all, (bits) => bits << 16).buffer);
    expect((await converted(all, 'f32', 'bf16')).join()).toBe(asFloats.join());
    for (const dtype of ['f16', 'bf16']) {
      const wide = Float64Array.from(await converted(all, 'f64', dtype));
      const numbers = (values) => values.filter((_, i) => !Number.isNaN(wide[i])).join();
      expect(numbers(await converted(wide, dtype))).toBe(numbers(all));
    }
  });

  test('rounds to bf16 once, with ties to even, and keeps NaN', async () => {
    const values = Float64Array.of(
      1 + 2 ** -8,
      1 + 3 * 2 ** -8,
      1 + 2 ** -8 + 2 ** -40,
      -0,
      2 ** -133,
      2 ** -134,
      Number.NaN,
    );
    expect(await converted(values, 'bf16')).toEqual([0x3f80, 0x3f82, 0x3f81, 0x8000, 1, 0, 0x7fc0]);
    const nearTie = 2n ** 62n + 2n ** 54n;
    expect(await converted(BigInt64Array.of(nearTie, nearTie + 1n, -nearTie - 1n), 'bf16')).toEqual([
      0x5e80, 0x5e81, 0xde81,
    ]);
  });

  test.for([
    [Int32Array, 256, 'u8'],
    [Int8Array, -1, 'u64'],
    [Uint32Array, 2 ** 31, 'i32'],
    [BigUint64Array, 2n ** 63n, 'i64'],
    [Float32Array, 0.5, 'i32'],
    [Float32Array, 2 ** 31, 'i32'],
    [Float64Array, 2 ** 64, 'u64'],
    [Float64Array, Number.NaN, 'i64'],
    [Float32Array, 65_520, 'f16'],
    [Float64Array, 1e39, 'f32'],
  ])('refuses what does not fit: case %#', async ([Type, value, as]) => {
    const data = new Type(100);
    data[98] = value;
    const error = await failureOf(converted(data, as));
    expect(error).toEqual(gpuError('BAD_DATA'));
    expect(error.message).toMatch(new RegExp(`'x' as ${as}: it holds the value`));
  });

  test('joins shards of different dtypes, and names the one with a value that does not fit', async () => {
    const { write } = scratch();
    const path = [
      write('a.npy', npy('|u1', [2], Uint8Array.of(1, 2))),
      write('b.npy', npy('<i8', [1], BigInt64Array.of(-300n))),
    ];
    expect(await readField({ path, as: 'i16' })).toMatchObject({ dtype: 'i16', values: [1, 2, -300] });
    await expect(readField({ path, as: 'i8' })).rejects.toThrow(/b\.npy" as i8: it holds the value -300/);
    await expect(readField({ path: path[0], dtype: 'f32' })).rejects.toThrow(/as: 'f32' would convert it/);
    await expect(openDataset({ x: { path, as: 'float' } })).rejects.toThrow(/x\.as/);
  });
});

onEachDevice('as', ({ open }) => {
  test.for(CACHES)('converts with cache %s', async (cache) => {
    const source = { data: Uint8Array.from(range(30)), shape: [10, 3], as: 'f32' };
    expect(await readField(source, { device: await open(), cache })).toMatchObject({
      dtype: 'f32',
      values: range(30),
    });
  });
});

describe('dtypes that NumPy lacks', () => {
  const bits = Uint16Array.of(0x3f80, 0xc000);

  test.for([
    ['<V2', undefined],
    ['<V2', 'bf16'],
    ['|V2', 'bf16'],
    ['<u2', 'bf16'],
    ['<i2', 'bf16'],
  ])('%s with dtype %s is bfloat16', async ([descr, dtype]) => {
    const path = scratch().write('x.npy', npy(descr, [2], bits));
    expect(await readField({ path, dtype })).toMatchObject({ dtype: 'bf16', values: [...bits] });
    expect((await readField({ path, dtype, as: 'f32' })).values).toEqual([1, -2]);
  });

  test('plain bytes and FP8 are read only as the dtype that is asked for', async () => {
    const { write } = scratch();
    await expect(readField(write('void.npy', npy('|V2', [2], bits)))).rejects.toThrow(/dtype: 'bf16'/);
    const path = write(
      'fp8',
      safetensors({ x: { dtype: 'F8_E4M3', shape: [2], data_offsets: [0, 2] } }, Uint8Array.of(5, 6)),
    );
    await expect(readField({ path, as: 'f32' })).rejects.toThrow(/F8_E4M3.*dtype: 'u8'/);
    expect((await readField({ path, dtype: 'u8' })).values).toEqual([5, 6]);
  });
});
