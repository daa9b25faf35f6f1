import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { DataLoader } from 'gpu-streams/data';
import { beforeAll, describe, expect, test } from 'vitest';
import { columnsOf, python, read, refusalOf, tableFolder, tableOf } from './support/tables.ts';

const { at, put, runPython } = tableFolder();

beforeAll(() => {
  if (!python) return;
  runPython(`
both('nulls', pa.table({
    'label': pa.array([1, 2, None], 'uint8'), 'text': ['a', None, 'c'],
    'lists': [[1], None, [2]], 'items': [[1], [], [2, None]]}))
both('types', pa.table({
    'id': [1, 70000], 'when': pa.array([1, 2], pa.timestamp('s')), 'span': pa.array([1, 2], pa.duration('s')),
    'vector': [[1.5, 2], [3, 4]], 'boxes': [[[1, 2], [3, 4]], [[5, 6]]], '__proto__': [True, False]}))
from decimal import Decimal
both('mixed', pa.table({
    'price': [Decimal('1.25'), Decimal('-3')], 'score': [0.5, None], 'count': [1, None], 'tags': [['a', '', 'é'], []],
    'map': pa.array([[('k', 1)], []], pa.map_(pa.string(), pa.int8()))}))
both('nanoseconds', pa.table({'span': pa.array([1], pa.duration('ns'))}))
def tensors(shape, permutation):
    size = int(np.prod(shape))
    flat = pa.FixedSizeListArray.from_arrays(np.arange(2 * size, dtype='int16'), size)
    return pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.int16(), shape, permutation=permutation), flat)
both('tensors', pa.table({'plain': tensors([2, 3], None), 'turned': tensors([2, 3, 4], [2, 0, 1])}))
both('narrow', pa.table({'id': pa.array([3], 'int32')}))
both('untyped', pa.table({'id': pa.nulls(1)}))
both('twice', pa.table([[1], [2], [3]], names=['a', 'a', 'b']))
both('not-utf8', pa.table({'text': pa.array([b'ok', b'\\xc3', b'\\xa9']).view(pa.string())}))
for name, classes in (('pictures', ['cat', 'dog']), ('swapped', ['dog', 'cat'])):
    features = {'image': {'_type': 'Image'}, 'label': {'_type': 'ClassLabel', 'names': classes}}
    image = [{'bytes': b'\\1', 'path': None}, {'bytes': b'\\2\\3', 'path': 'b.jpg'}]
    both(name, pa.table({'image': image, 'label': [1, 0]}, metadata={'huggingface': json.dumps({'info': {'features': features}})}))
sample = pa.table({'x': range(40), 'text': [str(i) for i in range(40)], 'list': [[i, None] for i in range(40)]})
both('sample', sample)
ipc('sample.feather', sample, new=pa.ipc.new_file, compression='lz4')
pq.write_table(sample, 'plain.parquet', compression='none', store_schema=False, write_statistics=False)
pq.write_table(pa.table({'x': [5, 6] * 4}), 'indices.parquet', compression='none')
pq.write_table(sample, 'checked.parquet', write_page_checksum=True)
`);
});

describe.skipIf(!python).each(['parquet', 'arrow'])('%s (needs pyarrow)', (format) => {
  const file = (name) => at(`${name}.${format}`);

  test.for([
    ['label', 2],
    ['text', 1],
    ['lists', 1],
    ['items', 2],
  ])('a null in %s names the file, column and row', async ([name, row]) => {
    await expect(tableOf(file('nulls'), { columns: [name] })).rejects.toMatchObject({
      code: 'BAD_DATA',
      message: expect.stringContaining(`"${file('nulls')}": column '${name}' has a null in row ${row}`),
    });
  });

  test('nulls gives values by column, or one for all that can hold it', async () => {
    const columns = { label: { as: 'i32' }, text: {}, lists: {}, items: { as: 'f32' } };
    expect(
      await read(file('nulls'), { columns, nulls: { label: -1, text: '?', lists: [], items: NaN } }),
    ).toEqual({
      label: [1, 2, -1],
      text: ['a', '?', 'c'],
      lists: [[1n], [], [2n]],
      items: [[1], [], [2, NaN]],
    });
    expect(await read(file('nulls'), { columns: ['label', 'items'], nulls: 9 })).toEqual({
      label: [1, 2, 9],
      items: [[1n], [], [2n, 9n]],
    });
    expect(await refusalOf(file('nulls'), { nulls: 9 })).toContain("column 'text' has a null");
    await expect(tableOf(file('nulls'), { columns: ['items'], nulls: [] })).rejects.toThrow(
      'has a null in row 2',
    );
    await expect(tableOf(file('nulls'), { nulls: { label: -1 } })).rejects.toThrow(
      new RangeError("nulls gives -1 for the column 'label', which its type u8 cannot hold"),
    );
  });

  test('a column that cannot be held fails only whoever asks for it', async () => {
    const table = await tableOf(file('mixed'));
    expect(Object.keys(table.fields)).toEqual(['score', 'tags']);
    expect(table.unreadable).toEqual({
      price: expect.stringContaining('holds decimals'),
      count: expect.stringContaining("column 'count' has a null in row 1"),
      map: expect.stringContaining('has the type map'),
    });
    const row = await table.select([1]).get(0);
    expect(row).toEqual({ score: Float64Array.of(NaN), tags: [] });
    expect(() => row.count).toThrow('has a null in row 1. Give a value for it in nulls');
    await expect(table.lengths('map')).rejects.toThrow('has the type map');

    const batches = [];
    for (const source of [table, table.map((sample) => sample)]) {
      await using loader = new DataLoader(source, { batchSize: 2 });
      for await (const batch of loader) batches.push(batch);
    }
    expect(batches.map(({ extra }) => extra.tags)).toEqual(Array(2).fill([['a', '', 'é'], []]));
    expect(() => batches[0].data.price).toThrow('holds decimals');
    await using asking = new DataLoader(
      table.map((sample) => sample.count),
      { batchSize: 2 },
    );
    await expect(asking[Symbol.asyncIterator]().next()).rejects.toThrow('has a null');
  });

  test('a function picks columns by their types, and no other is read', async () => {
    const floats = (fields) => Object.keys(fields).filter((name) => fields[name].dtype === 'f64');
    const columns = (fields) => Object.fromEntries(floats(fields).map((name) => [name, { as: 'f32' }]));
    expect(await read(file('mixed'), { columns })).toEqual({ price: [1.25, -3], score: [0.5, NaN] });
  });

  test('times are integers with a unit, and a decimal becomes an integer only if it is one', async () => {
    const table = await tableOf(file('types'), { columns: ['when', 'span'] });
    const [unit, step] = format === 'arrow' ? ['s', 1n] : ['ms', 1000n];
    expect(table.select([0]).fields).toEqual({
      when: { dtype: 'i64', shape: [], unit },
      span: { dtype: 'i64', shape: [], unit: 's' },
    });
    expect(await columnsOf(table)).toEqual({ when: [step, 2n * step], span: [1n, 2n] });
    expect(await refusalOf([file('types'), file('nanoseconds')], { columns: ['span'] })).toContain(
      'i64 in ns',
    );
    expect(await refusalOf(file('mixed'), { columns: { price: { as: 'i32' } } })).toContain(
      'has the value 1.25 in row 0',
    );
  });

  test("a tensor's shape and permutation are honoured", async () => {
    const table = await tableOf(file('tensors'));
    expect(table.fields).toEqual({
      plain: { dtype: 'i16', shape: [2, 3] },
      turned: { dtype: 'i16', shape: [4, 2, 3] },
    });
    const { plain, turned } = await columnsOf(table);
    expect(plain[1]).toEqual([6, 7, 8, 9, 10, 11]);
    // The stored shape is [2, 3, 4], and the logical axes are the stored ones 2, 0 and 1.
    expect(turned[1]).toEqual(Array.from({ length: 24 }, (_, i) => 24 + (i % 6) * 4 + Math.floor(i / 6)));
    expect(
      (await tableOf(file('tensors'), { columns: { plain: { shape: [6] } } })).fields.plain.shape,
    ).toEqual([6]);
  });

  test('a column must be named rightly, and have a shape that a field can', async () => {
    await expect(tableOf(file('types'), { columns: ['boxes'] })).rejects.toThrow(
      'Give the inner sizes as its shape',
    );
    await expect(tableOf(file('types'), { columns: ['ID'] })).rejects.toThrow(
      "it has no column 'ID', only 'id', 'when'",
    );
    expect(Object.entries(await read(file('types'), { columns: ['__proto__', 'id'] }))).toEqual([
      ['__proto__', [1, 0]],
      ['id', [1n, 70_000n]],
    ]);
  });

  test('as converts and shape fixes the sizes of lists, and both are checked', async () => {
    const columns = {
      id: { as: 'i32' },
      vector: { as: 'f16', shape: [2] },
      boxes: { as: 'u8', shape: [null, 2] },
    };
    const table = await tableOf(file('types'), { columns });
    expect(table.fields).toEqual({
      id: { dtype: 'i32', shape: [] },
      vector: { dtype: 'f16', shape: [2] },
      boxes: { dtype: 'u8', shape: [null, 2] },
    });
    expect(await columnsOf(table)).toEqual({
      id: [1, 70_000],
      vector: [
        [0x3e00, 0x4000],
        [0x4200, 0x4400],
      ],
      boxes: [
        [1, 2, 3, 4],
        [5, 6],
      ],
    });
    await expect(read(file('types'), { columns: { id: { as: 'u16' } } })).rejects.toThrow(
      format === 'arrow'
        ? 'it holds the value 70000'
        : "column 'id' has the value 70000 in row 1, which does not fit u16",
    );
    await expect(tableOf(file('types'), { columns: { boxes: { shape: [2, 2] } } })).rejects.toThrow(
      "column 'boxes' has a list of 1 items in row 1",
    );
    await expect(tableOf(file('types'), { columns: { id: { shape: [1] } } })).rejects.toThrow(
      'cannot have the shape',
    );
  });

  test('files must agree on the columns that are read', async () => {
    const paths = [file('types'), file('narrow')];
    await expect(tableOf(paths, { columns: ['id'] })).rejects.toThrow(
      `"${paths[1]}": column 'id' is i32, but in "${paths[0]}" it is i64`,
    );
    await expect(tableOf(paths, { columns: ['vector'] })).rejects.toThrow(
      `"${paths[1]}": it has no column 'vector'`,
    );
    expect(
      await read([file('untyped'), ...paths, put('{"id": 4}')], { columns: { id: { as: 'u32' } }, nulls: 0 }),
    ).toEqual({
      id: [0, 1, 70_000, 3, 4],
    });
  });

  test('a repeated name and text that is not UTF-8 are refused', async () => {
    expect(await refusalOf(file('twice'))).toContain("column 'a' has the name of another");
    expect(await read(file('twice'), { columns: ['b'] })).toEqual({ b: [3n] });
    expect(await refusalOf(file('not-utf8'))).toContain('UTF-8');
  });

  test("Hugging Face's pictures open with no options, and their classes are known", async () => {
    const table = await tableOf(file('pictures'));
    const image = { 'image.bytes': [[1], [2, 3]], 'image.path': ['', 'b.jpg'] };
    expect(await columnsOf(table)).toEqual({ ...image, label: [1n, 0n] });
    expect(await read(file('pictures'), { columns: ['image'] })).toEqual(image);
    expect(Object.keys((await tableOf(file('pictures'), { columns: ['image.bytes'] })).fields)).toEqual([
      'image.bytes',
    ]);
    expect(table.select([1]).classes).toEqual(['cat', 'dog']);
    await expect(tableOf([file('pictures'), file('swapped')])).rejects.toThrow(
      "column 'label' has other classes",
    );
  });

  test('a loader pads its lists and gives its strings', async () => {
    const table = await tableOf(file('nulls'), {
      columns: { items: { as: 'i32' }, text: {} },
      nulls: { items: 5, text: '' },
    });
    await using loader = new DataLoader(table, { batchSize: 3 });
    const batches = [];
    for await (const { data, lengths, extra } of loader)
      batches.push([[...data.items], [...lengths.items], extra.text]);
    expect(batches).toEqual([
      [
        [1, 0, 0, 0, 2, 5],
        [1, 0, 2],
        ['a', '', 'c'],
      ],
    ]);
  });
});

describe.skipIf(!python)('damage (needs pyarrow)', () => {
  test.for(['sample.parquet', 'sample.arrow', 'sample.feather'])(
    'a truncated %s is refused',
    async (name) => {
      const bytes = readFileSync(at(name));
      for (const length of [13, bytes.length >> 1, bytes.length - 1]) {
        await expect(tableOf(put(bytes.subarray(0, length)), { nulls: 0 })).rejects.toThrow(
          'it is truncated',
        );
      }
    },
  );

  test.for(['sample.parquet', 'plain.parquet', 'sample.arrow', 'sample.feather'])(
    'changed bytes in %s give rows or BAD_DATA',
    async (name) => {
      const original = readFileSync(at(name));
      const change = fc.record({
        at: fc.nat(original.length - 5),
        bytes: fc.uint8Array({ minLength: 1, maxLength: 4 }),
      });
      const property = fc.asyncProperty(fc.noBias(change), async ({ at, bytes }) => {
        const content = Buffer.from(original);
        content.set(bytes, at);
        await read(put(content), { nulls: 0 }).catch((error) =>
          expect(error.code, error.stack).toBe('BAD_DATA'),
        );
      });
      await fc.assert(property, { seed: 1, numRuns: 15 });
    },
  );

  test('dictionary indices that are too wide to decode are refused', async () => {
    const bytes = readFileSync(at('indices.parquet'));
    // The page's values are a width of 1 bit, and one group of packed indices.
    bytes[bytes.indexOf(Buffer.of(1, 3, 0b10101010))] = 32;
    await expect(tableOf(put(bytes))).rejects.toThrow("column 'x' has dictionary indices of 32 bits");
  });

  test('a page that fails its checksum is refused', async () => {
    const bytes = readFileSync(at('checked.parquet'));
    bytes[60] ^= 1;
    await expect(tableOf(put(bytes), { nulls: 0 })).rejects.toThrow(
      /the page of column 'x' at byte 4 fails its checksum/,
    );
  });

  test('Arrow streams that were joined are refused', async () => {
    const bytes = readFileSync(at('sample.arrow'));
    await expect(tableOf(put(Buffer.concat([bytes, bytes])), { nulls: 0 })).rejects.toThrow(
      'more bytes follow the end',
    );
  });
});
