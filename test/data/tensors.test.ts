import { mkdirSync, readFileSync, truncateSync } from 'node:fs';
import { loadTensors, saveTensors } from 'gpu-streams/data';
import { describe, expect, test } from 'vitest';
import { bytesOf, failureOf, gpuError, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { idx, runNumpy, safetensors, scratch } from './support/files.ts';
import { valuesOf } from './support/loading.ts';

async function plain(tensors) {
  const entries = Object.entries(tensors).map(async ([name, tensor]) => [
    name,
    [tensor.dtype, [...tensor.shape], await valuesOf(tensor.data ?? tensor)],
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

const ARRAYS =
  "{'w': np.arange(6, dtype='f4').reshape(2, 3), 'step': np.array(7), 'none': np.zeros((0, 2), 'i2'), 'on': np.array([True, False])}";
const EXPECTED = {
  w: ['f32', [2, 3], range(6)],
  step: ['i64', [], [7n]],
  none: ['i16', [0, 2], []],
  on: ['u8', [2], [1, 0]],
};
const one = (name, value) =>
  safetensors({ [name]: { dtype: 'U8', shape: [], data_offsets: [0, 1] } }, Uint8Array.of(value));

function shardedModel(weightMap = { a: '1.safetensors', b: 'more/2.safetensors' }, start = '') {
  const { path, write } = scratch();
  mkdirSync(path('more'));
  write('1.safetensors', one('a', 1));
  write('more/2.safetensors', one('b', 2));
  const index = JSON.stringify({ metadata: { total_size: 2 }, weight_map: weightMap }, null, 2);
  return {
    path,
    write,
    index: write('model.safetensors.index.json', start + index.replaceAll('\n', '\r\n')),
  };
}

function behavesOn(optionsOf) {
  test("gives every array that Python's safetensors and NumPy save, scalars too", async (context) => {
    const { folder, path, openFiles } = scratch();
    runNumpy(
      context,
      folder,
      `from safetensors.numpy import save_file
arrays = ${ARRAYS}
save_file(arrays, 'a.safetensors', {'format': 'np'})
arrays['w'] = arrays['w'].astype('>f4', order='F')
np.savez('b', **arrays); np.savez_compressed('c', **arrays)`,
      ['safetensors'],
    );
    for (const name of ['a.safetensors', 'b.npz', 'c.npz'])
      expect(await plain(await loadTensors(path(name), await optionsOf())), name).toEqual(EXPECTED);
    expect(openFiles()).toBe(0);
  });

  test('gives FP8 as bytes, and keeps any name', async () => {
    const header = `{"__proto__":{"dtype":"F8_E4M3","shape":[1],"data_offsets":[0,1]},"ü.1":{"dtype":"BF16","shape":[],"data_offsets":[1,3]}}`;
    const tensors = await loadTensors(
      scratch().write('x', safetensors(header, Uint8Array.of(9, 0x80, 0x3f))),
      await optionsOf(),
    );
    expect(Object.entries(await plain(tensors))).toEqual([
      ['__proto__', ['u8', [1], [9]]],
      ['ü.1', ['bf16', [], [0x3f80]]],
    ]);
  });

  test('gives a tensor of many chunks whole', async () => {
    const path = scratch().path('x');
    const data = new Uint32Array(9_000_001).map((_, i) => i);
    await saveTensors(path, { odd: Uint8Array.of(1), data });
    const { data: loaded } = await loadTensors(path, await optionsOf());
    expect(
      bytesOf(loaded.data ?? (await loaded.device.defaultStream.read(loaded))).equals(bytesOf(data)),
    ).toBe(true);
  });
}

describe('loadTensors on the host', () => {
  behavesOn(() => ({}));

  test('follows an index, with or without a byte order mark, or a glob', async () => {
    const expected = { a: ['u8', [], [1]], b: ['u8', [], [2]] };
    for (const start of ['', '\ufeff'])
      expect(await plain(await loadTensors(shardedModel(undefined, start).index))).toEqual(expected);
    expect(await plain(await loadTensors(shardedModel().path('**/*.safetensors')))).toEqual(expected);
  });

  test.for([
    [{ a: '3.safetensors' }, /3\.safetensors.*no such file/],
    [{ b: '1.safetensors' }, /1\.safetensors.*no tensor 'b'/],
    [{ a: '../1.safetensors' }, /not a file in its folder/],
    [{ a: 'model.safetensors.index.json' }, /wrong magic number/],
    [[], /not valid JSON/],
  ])('refuses the weight map %j', async ([weightMap, cause]) => {
    const error = await failureOf(loadTensors(shardedModel(weightMap).index));
    expect([error, error.message]).toEqual([gpuError('BAD_DATA'), expect.stringMatching(cause)]);
  });

  test('says what a file of another kind is', async (context) => {
    const { folder, path, write } = scratch();
    await expect(loadTensors(write('x.idx', idx(8, [0])))).rejects.toThrow(/openDataset reads/);
    await expect(loadTensors(write('config.json', '{"layers": 2}'))).rejects.toThrow(/no "weight_map"/);
    await expect(loadTensors([write('1', one('a', 1)), write('2', one('a', 2))])).rejects.toThrow(
      /earlier file has a tensor 'a'/,
    );
    await expect(loadTensors(path('1'), { devise: 1 })).rejects.toThrow(/'devise'/);
    runNumpy(
      context,
      folder,
      "import zipfile\nwith zipfile.ZipFile('model.pt', 'w') as z: z.writestr('model/data.pkl', '')",
    );
    await expect(loadTensors(path('model.pt'))).rejects.toThrow(/PyTorch pickle/);
  });
});

onEachDevice('loadTensors', ({ open }) => {
  behavesOn(async () => ({ device: await open() }));

  test('leaves nothing allocated when a shard is bad, memory runs out or it is aborted', async () => {
    const device = await open({ memoryLimit: 2 ** 20 });
    const { index, path } = shardedModel();
    truncateSync(path('more/2.safetensors'), readFileSync(path('more/2.safetensors')).length - 1);
    expect(await failureOf(loadTensors(index, { device }))).toEqual(gpuError('BAD_DATA'));

    await saveTensors(
      path('large'),
      Object.fromEntries(range(20, (i) => [`t${i}`, new Uint8Array(2 ** 16)])),
    );
    expect(await failureOf(loadTensors(path('large'), { device }))).toEqual(gpuError('OUT_OF_MEMORY'));
    const controller = new AbortController();
    const loading = loadTensors(path('large'), { device, signal: controller.signal });
    controller.abort();
    expect(await failureOf(loading)).toBe(controller.signal.reason);
    await device.synchronize();
    expect(device.stats()).toMatchObject({ liveBytes: 0, liveStreams: 0 });
  });

  test('needs little room beside the tensors', async () => {
    const device = await open({ memoryLimit: 9 * 2 ** 20 });
    const path = scratch().path('x');
    await saveTensors(path, { x: new Uint8Array(2 ** 23).fill(3) });
    const { x } = await loadTensors(path, { device });
    expect([await valuesOf(x.subarray(2 ** 23 - 1)), device.stats().liveBytes]).toEqual([[3], 2 ** 23]);
  });
});
