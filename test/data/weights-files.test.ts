import { readFileSync, writeFileSync } from 'node:fs';
import { loadTensors, saveTensors } from 'gpu-streams/data';
import { expect, test } from 'vitest';
import { failureOf } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { npy, runNumpy, safetensors, scratch } from './support/files.ts';
import { collect, datasetOf, loaderOf } from './support/loading.ts';

function dtypesIn(path) {
  const file = readFileSync(path);
  const header = JSON.parse(file.toString('utf8', 8, 8 + Number(file.readBigUInt64LE())));
  return Object.fromEntries(Object.entries(header).map(([name, { dtype }]) => [name, dtype]));
}

onEachDevice('a copy of weights', ({ open }) => {
  test('keeps the types that load as bytes, also through a view', async () => {
    const { path, write } = scratch();
    const dtypes = { mask: 'BOOL', e4: 'F8_E4M3', e5: 'F8_E5M2', bytes: 'U8' };
    const entries = Object.entries(dtypes).map(([name, dtype], i) => [
      name,
      { dtype, shape: [2], data_offsets: [2 * i, 2 * i + 2] },
    ]);
    const original = write(
      'a.safetensors',
      safetensors(Object.fromEntries(entries), new Uint8Array(8).fill(1)),
    );
    for (const device of [undefined, await open()]) {
      const tensors = await loadTensors(original, { device });
      await saveTensors(path('b.safetensors'), {
        ...tensors,
        part: (tensors.e4.data ?? tensors.e4).subarray(1),
      });
      expect(dtypesIn(path('b.safetensors'))).toEqual({ ...dtypes, part: 'F8_E4M3' });
    }
  });
});

test('loadTensors opens .npy files by their names, and a type with no name is not saved as another', async () => {
  const { path, write } = scratch();
  const files = [
    write('mask.npy', npy('|b1', [2], Uint8Array.of(1, 0))),
    write('fp8.npy', npy('|V1', [1], Uint8Array.of(56))),
  ];
  const { mask, fp8 } = await loadTensors(files);
  expect(mask).toEqual({ dtype: 'u8', shape: [2], data: Uint8Array.of(1, 0), storedAs: 'BOOL' });
  await expect(saveTensors(path('x.safetensors'), { fp8 })).rejects.toThrow(/fp8.*Give its storedAs/);
  await saveTensors(path('x.safetensors'), { mask, fp8: { ...fp8, storedAs: 'F8_E4M3' } });
  expect(dtypesIn(path('x.safetensors'))).toEqual({ mask: 'BOOL', fp8: 'F8_E4M3' });
});

test('one wrong bit in a stored .npz is found by whatever reads all of it', async (context) => {
  const { folder, path } = scratch();
  runNumpy(
    context,
    folder,
    "np.savez('small', x=np.ones(16, 'f4')); np.savez('large', x=np.ones((17, 2**20), 'f4'))",
  );
  const readAll = async (dataset) => collect(loaderOf(dataset, { batchSize: 4 }), ({ size }) => size);
  expect(await readAll(await datasetOf({ x: path('large.npz') }))).toHaveLength(5);
  for (const file of [path('small.npz'), path('large.npz')]) {
    const bytes = readFileSync(file);
    bytes[bytes.lastIndexOf(Buffer.from(Float32Array.of(1, 1).buffer))] ^= 1;
    writeFileSync(file, bytes);
  }
  const large = await datasetOf({ x: path('large.npz') });
  expect(await readAll(large.select([0]))).toEqual([1]);
  const readers = [
    () => loadTensors(path('small.npz')),
    () => datasetOf({ x: path('small.npz') }),
    () => loadTensors(path('large.npz')),
    () => readAll(large),
  ];
  for (const read of readers)
    expect(await failureOf(read())).toMatchObject({
      code: 'BAD_DATA',
      message: expect.stringMatching(/^Cannot read "[^"]*npz": 'x.npy' is corrupt/),
    });
});
