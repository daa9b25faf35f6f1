import { closeSync, ftruncateSync, openSync, writeSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { bytesOf, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { idx, npy, npyWithHeader, runNumpy, safetensors, scratch } from './support/files.ts';
import { CACHES, datasetOf, loaderOf, readField } from './support/loading.ts';

const WRITE_LAYOUTS = `
a = np.arange(70 * 2 * 3).reshape(70, 2, 3)
for e, order in enumerate('<>'):
  for layout in 'CF':
    for version in (1, 2, 3):
      with open(f'{e}{layout}{version}.npy', 'wb') as f:
        np.lib.format.write_array(f, a.astype(order + 'i4', order=layout), (version, 0))`;
const LAYOUTS = ['0C', '0F', '1C', '1F'].flatMap((name) =>
  [1, 2, 3].map((version) => `${name}${version}.npy`),
);
const ARRAY = { dtype: 'i32', shape: [2, 3], length: 70, values: range(420) };

describe('files that NumPy writes', () => {
  test('either byte order, either layout and versions 1 to 3 give the same rows', async (context) => {
    const { folder, path } = scratch();
    runNumpy(context, folder, WRITE_LAYOUTS);
    for (const name of LAYOUTS) expect(await readField(path(name)), name).toEqual(ARRAY);
  });

  test('every dtype is read, also big-endian in Fortran order', async (context) => {
    const { folder, path } = scratch();
    const codes = ['u1', 'i1', 'u2', 'i2', 'u4', 'i4', 'u8', 'i8', 'f4', 'f8'];
    runNumpy(
      context,
      folder,
      `for code in ${JSON.stringify([...codes, 'f2', '?'])}:
         np.save(code, np.arange(6).reshape(3, 2).astype('>' + code, order='F'))`,
    );
    for (const code of codes) {
      const { dtype, values } = await readField(path(`${code}.npy`));
      expect([dtype, values.map(Number)]).toEqual([code[0] + 8 * Number(code[1]), range(6)]);
    }
    const halves = [0, 0x3c00, 0x4000, 0x4200, 0x4400, 0x4500];
    expect(await readField(path('f2.npy'))).toMatchObject({ dtype: 'f16', values: halves });
    expect(await readField(path('?.npy'))).toMatchObject({ dtype: 'u8', values: [0, 1, 1, 1, 1, 1] });
  });

  test.for(['savez', 'savez_compressed'])('%s gives each array by name', async (save, context) => {
    const { folder, path } = scratch();
    runNumpy(
      context,
      folder,
      `a = np.arange(420, dtype='i4').reshape(70, 2, 3)
np.${save}('all', **{'a': a, '../größe': a.astype('>i4', order='F'), 'long': np.arange(300000), 'text': ['x']})
np.${save}('one', a)`,
    );
    expect(await readField({ path: path('all.npz'), tensor: 'a' })).toEqual(ARRAY);
    expect(await readField({ path: path('all.npz'), tensor: '../größe' })).toEqual(ARRAY);
    expect(await readField(path('one.npz'))).toEqual(ARRAY);
    const { values } = await readField({ path: path('all.npz'), tensor: 'long' }, { batchSize: 30_000 });
    expect(values.join()).toBe(range(300_000).join());
  });

  test('arrays with no rows, or with empty rows, are valid', async (context) => {
    const { folder, path } = scratch();
    runNumpy(context, folder, "np.save('none', np.zeros((0, 3))); np.save('thin', np.zeros((5, 0)))");
    expect(await readField(path('none.npy'))).toMatchObject({ length: 0, shape: [3], values: [] });
    expect(await readField(path('thin.npy'))).toMatchObject({ length: 5, shape: [0], values: [] });
  });
});

onEachDevice('files', ({ open }) => {
  test.for(CACHES)('shards of mixed layouts arrive as one array, with cache %s', async (cache, context) => {
    const { folder, path } = scratch();
    runNumpy(context, folder, WRITE_LAYOUTS);
    const { values } = await readField(LAYOUTS.map(path), { device: await open(), cache, batchSize: 100 });
    expect(values).toEqual(LAYOUTS.flatMap(() => ARRAY.values));
  });
});

describe('files from other writers', () => {
  test.for([
    '{"shape":(2,),"fortran_order":False,"descr":"<u2"}',
    "{'descr': u'=u2', 'fortran_order': True, 'shape': (2L,), }      \n",
    "{ 'descr' : 'u2' ,\n 'fortran_order' : False , 'shape' : ( 2 ) }",
  ])('the .npy header %j', async (header) => {
    const file = scratch().write('x.npy', npyWithHeader(header, Uint16Array.of(7, 300, 1)));
    expect(await readField(file)).toEqual({ dtype: 'u16', shape: [], length: 2, values: [7, 300] });
  });

  test('IDX gives the same rows plain and gzipped, whatever its name', async () => {
    const { write } = scratch();
    const plain = idx(0x0b, [3, 2], bytesOf(Int16Array.of(1, -2, 300, 4, 5, 6)).swap16());
    const inTwoMembers = Buffer.concat([gzipSync(plain.subarray(0, 5)), gzipSync(plain.subarray(5))]);
    const files = [
      write('a-idx2', plain),
      write('b.gz', gzipSync(plain)),
      write('c.gz', plain),
      write('d', inTwoMembers),
    ];
    for (const file of [...files, pathToFileURL(files[0])]) {
      expect(await readField(file)).toEqual({
        dtype: 'i16',
        shape: [2],
        length: 3,
        values: [1, -2, 300, 4, 5, 6],
      });
    }
  });

  test('safetensors gives the named tensor, however it is aligned', async () => {
    const header = {
      __metadata__: { format: 'pt' },
      flag: { dtype: 'BOOL', shape: [1], data_offsets: [0, 1] },
      weight: { dtype: 'BF16', shape: [2, 1], data_offsets: [1, 5] },
      other: { dtype: 'F8_E4M3', shape: [], data_offsets: [5, 6] },
    };
    const path = scratch().write(
      'x.safetensors',
      safetensors(header, Uint8Array.of(1, 0x80, 0x3f, 0, 0x40, 9)),
    );
    expect(await readField({ path, tensor: 'flag' })).toMatchObject({ dtype: 'u8', values: [1] });
    expect(await readField({ path, tensor: 'weight' })).toMatchObject({
      dtype: 'bf16',
      values: [0x3f80, 0x4000],
    });
  });

  test("a file from Python's safetensors is read", async (context) => {
    const { folder, path } = scratch();
    runNumpy(
      context,
      folder,
      `from safetensors.numpy import save_file
save_file({'a': np.arange(420, dtype='i4').reshape(70, 2, 3), 'b': np.zeros(3, 'u1')}, 'x')`,
      ['safetensors'],
    );
    expect(await readField({ path: path('x'), tensor: 'a' })).toEqual(ARRAY);
  });
});

describe('token windows', () => {
  const tokens = (from, to) => Uint16Array.from(range(to - from, (i) => from + i));

  test('follow stride and offset, and do not cross files', async () => {
    const { write } = scratch();
    const path = [write('a', tokens(0, 7)), write('short', tokens(50, 53)), write('b', tokens(100, 104))];
    expect(await readField({ path, dtype: 'u16', window: 3, stride: 2, offset: 2 })).toMatchObject({
      shape: [3],
      values: [1, 2, 3, 3, 4, 5, 101, 102, 103],
    });
    const withEmpty = [write('empty', ''), path[0]];
    expect((await readField({ path: withEmpty, dtype: 'u16', window: 3 })).values).toEqual(range(6));
  });

  test('skip the header of a .npy file', async () => {
    const path = scratch().write('tokens.npy', npy('<u2', [5], tokens(0, 5)));
    expect((await readField({ path, dtype: 'u16', window: 2 })).values).toEqual(range(4));
  });

  test('reach either side of 2 GiB and 4 GiB in a file larger than memory', async () => {
    const path = scratch().path('sparse');
    const file = openSync(path, 'w');
    ftruncateSync(file, 2 ** 40);
    for (const edge of [31, 32, 39]) writeSync(file, Uint8Array.of(edge, edge + 100), 0, 2, 2 ** edge - 1);
    closeSync(file);

    const dataset = await datasetOf({ x: { path, dtype: 'u8', window: 1 } });
    expect(dataset.length).toBe(2 ** 40);
    const loader = loaderOf(dataset, { batchSize: 4 });
    for (const edge of [31, 32, 39]) {
      loader.restore({ ...loader.state(), batch: 2 ** edge / 4 - 1 });
      const loop = loader[Symbol.asyncIterator]();
      const [before, after] = [(await loop.next()).value, (await loop.next()).value];
      expect([...before.data.x, ...after.data.x]).toEqual([0, 0, 0, edge, edge + 100, 0, 0, 0]);
      expect(after.indices[0]).toBe(2 ** edge);
    }
  });
});

describe('typed arrays', () => {
  test('give only their own elements, as they were at opening', async () => {
    const data = Float32Array.of(9, 1, 2, 3, 4, 9).subarray(1, 5);
    const dataset = await datasetOf({
      x: { data, shape: [2, 2] },
      y: { data: Uint16Array.of(5, 6), dtype: 'f16' },
    });
    data.fill(0);
    expect(dataset.fields).toEqual({ x: { dtype: 'f32', shape: [2] }, y: { dtype: 'f16', shape: [] } });
    const { value } = await loaderOf(dataset, { batchSize: 2 })[Symbol.asyncIterator]().next();
    expect(value.data).toEqual({ x: Float32Array.of(1, 2, 3, 4), y: Uint16Array.of(5, 6) });
  });
});
