import { execFileSync } from 'node:child_process';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { concat, mix, openTable } from 'gpu-streams/data';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { list, tree } from '../data/support/catalogues.ts';
import { runNumpy, scratch } from '../data/support/files.ts';
import { BYTES, STRING, tableOf } from '../data/support/lists.ts';
import { collect, datasetOf, loaderOf } from '../data/support/loading.ts';
import { folderOf, imagesOf, load, onEachPath, rowsOf, useOneCache } from './support/pictures.ts';

useOneCache();
const flat = (level) =>
  sharp({ create: { width: 200, height: 200, channels: 3, background: { r: level, g: level, b: level } } })
    .jpeg()
    .toBuffer();
const FORM = { size: 1, channels: 1 };
const levelsOf = (rows) => rows.map(({ image, label }) => `${image} ${label}`);

onEachPath('a data set of pictures', ({ decoder, open }) => {
  async function sources() {
    const root = await folderOf({ 'cat/1.jpg': flat(10), 'dog/2.jpg': flat(20), 'dog/3.jpg': flat(30) });
    const table = await tableOf({
      photo: [BYTES, [await flat(40), await flat(50)]],
      label: [STRING, ['dog', 'cat']],
    });
    return [
      await imagesOf(root, { ...FORM, decoder }),
      await imagesOf(table, { ...FORM, decoder, flip: true }),
      table,
    ];
  }

  test('joins others from anywhere, and keeps its classes and paths in every view', async () => {
    const [folder, table] = await sources();
    const joined = concat([table.select([1, 0]), folder, table]).select([6, 0, 3, 2, 4]);
    expect(levelsOf(await load(joined, { device: await open() }))).toEqual([
      '50 0',
      '50 0',
      '20 1',
      '10 0',
      '30 1',
    ]);
    expect(await joined.get(2)).toEqual({ image: Uint8Array.of(20), label: Int32Array.of(1) });
    expect(await joined.paths([0, 2])).toEqual(['', (await folder.paths())[1]]);
    expect(joined.split([0.5, 0.5])[1].classes).toEqual(['cat', 'dog']);
  });

  test('that is a mix, or is opened from one, gives every picture over the epochs', async () => {
    const [folder, pictures, table] = await sources();
    const mixOf = (...datasets) =>
      mix(
        datasets.map((dataset) => ({ dataset, weight: 1 })),
        { length: datasets.length },
      );
    for (const [images, levels] of [
      [mixOf(folder, pictures), [10, 20, 30, 40, 50]],
      [await imagesOf(mixOf(folder), { ...FORM, decoder }), [10, 20, 30]],
      [await imagesOf(mixOf(table), { ...FORM, decoder }), [40, 50]],
    ]) {
      const loader = loaderOf(images, { device: await open(), batchSize: 2 });
      const seen = [...(await rowsOf(loader)), ...(await rowsOf(loader)), ...(await rowsOf(loader))];
      expect(new Set(seen.map(({ image }) => image[0]))).toEqual(new Set(levels));
    }
  });

  test('fails when a shard has been replaced, whatever onError says', async () => {
    const root = await folderOf({ 'a.jpg': flat(0), 'a.cls': '0', 'b.jpg': flat(255), 'b.cls': '255' });
    execFileSync('tar', ['-cf', 'shard.tar', 'a.jpg', 'a.cls', 'b.jpg', 'b.cls'], { cwd: root });
    execFileSync('tar', ['-cf', 'new', 'b.jpg', 'b.cls', 'a.jpg', 'a.cls'], { cwd: root });
    const images = await imagesOf(join(root, 'shard.tar'), { ...FORM, decoder });
    const options = { device: await open(), onError: 'skip' };
    const rows = await load(images, options);
    expect([levelsOf(rows), rows.stats.decoded.sharp === 2]).toEqual([
      ['0 0', '255 255'],
      decoder === 'sharp' || !options.device,
    ]);
    renameSync(join(root, 'new'), join(root, 'shard.tar'));
    await expect(load(images, options)).rejects.toMatchObject({
      code: 'BAD_DATA',
      message: expect.stringContaining('replaced'),
    });
  });
});

test('get and map decode on the host, and a broken picture fails alone', async () => {
  const images = await imagesOf(
    await folderOf({ '1.jpg': flat(10), '2.jpg': 'broken', '3.jpg': flat(30) }),
    FORM,
  );
  await expect(images.get(1)).rejects.toMatchObject({
    code: 'BAD_DATA',
    message: expect.stringContaining('2.jpg'),
  });
  const brighten = ({ image }) => ({ image: image.map((level) => level + 1) });
  for (const transform of [
    brighten,
    `data:text/javascript,${encodeURIComponent(`export default ${brighten}`)}`,
  ]) {
    const failed = [];
    const loader = loaderOf(images.map(transform), {
      batchSize: 3,
      onError: ({ code }, index) => failed.push([code, index]),
    });
    expect([await collect(loader, ({ data }) => [...data.image]), failed]).toEqual([
      [[11, 31]],
      [['BAD_DATA', 1]],
    ]);
  }
});

test('pictures join neither other classes nor arrays', async () => {
  const [cats, dogs] = await Promise.all(
    ['cat', 'dog'].map((name) => imagesOf(tree([`${name}/1.jpg`]), FORM)),
  );
  expect(() => concat([cats, dogs])).toThrow(/stand for \[ 'dog' \].*the same classes/);
  const arrays = await datasetOf({
    image: { data: new Uint8Array(1), shape: [1, 1, 1, 1] },
    label: { data: new Int32Array(1) },
  });
  expect(() => concat([cats, arrays])).toThrow('only other pictures');
  await expect(arrays.paths()).rejects.toThrow(TypeError);
});

describe('labels', () => {
  const labelsOf = async (path, options = {}) => {
    const { classes, pictures } = await list(path, options);
    return pictures.map(({ label }) => `${label} ${classes[label]}`);
  };

  test.for([
    ['train', 'val', 'test'],
    ['Training', 'Validation', 'Testing'],
    ['seg_train2017', 'seg_val2017', 'seg_test2014'],
  ])('are numbered over the splits %s, %s and %s', async ([train, val, held]) => {
    const names = [
      `${train}/cat`,
      `${train}/dog`,
      `${train}/fox`,
      `${val}/ant`,
      `${val}/fox`,
      `${held}/dog`,
      'trains/bee',
      'trains/cat',
    ];
    const root = tree(names.map((name) => `${name}/1.jpg`));
    expect(await labelsOf(join(root, train))).toEqual(['1 cat', '2 dog', '3 fox']);
    expect(await labelsOf(`${root}/${val}/`)).toEqual(['0 ant', '3 fox']);
    expect(await labelsOf(join(root, held))).toEqual(['2 dog']);
    expect(await labelsOf(join(root, 'trains'))).toEqual(['0 bee', '1 cat']);
  });

  test('are not shifted by a split of unsorted pictures, and a saved state does not depend on them', async () => {
    const root = tree(['train/cat/1.jpg', 'train/dog/1.jpg', 'test/all/1.jpg']);
    expect(await labelsOf(join(root, 'train'))).toEqual(['0 cat', '1 dog']);
    expect(await labelsOf(join(root, 'test'))).toEqual(['2 all']);
    const stateOf = async () => loaderOf((await list(join(root, 'train'))).rows, { batchSize: 1 }).state();
    const before = await stateOf();
    tree(['val/ant/1.jpg', 'val/cat/1.jpg'], root);
    expect([await labelsOf(join(root, 'train')), await stateOf()]).toEqual([['1 cat', '2 dog'], before]);
  });

  test('follow the option classes, which must name every one', async () => {
    const root = tree(['cat/1.jpg', 'empty/', 'fox/1.jpg']);
    expect(await labelsOf(root, { classes: ['fox', 'dog', 'cat'] })).toEqual(['2 cat', '0 fox']);
    await expect(list(root, { classes: ['cat'] })).rejects.toThrow(
      "The label 'fox' is not among the classes",
    );
    await expect(list(root, { classes: ['cat', 'cat'] })).rejects.toThrow(RangeError);
    await expect(list(join(root, 'cat'), { classes: ['cat'] })).rejects.toThrow('no labels');
  });

  test('of text and categories are numbered over the whole table', async (context) => {
    const { folder, path } = scratch();
    const script = `import pyarrow as pa, pyarrow.parquet as pq
names = pa.array(['fox', 'cat', 'émeu', 'fox'])
pq.write_table(pa.table({'image': [b'x'] * 4, 'label': names, 'kind': names.dictionary_encode()}), 'a.parquet')`;
    runNumpy(context, folder, script, ['pyarrow']);
    await using table = await openTable(path('a.parquet'));
    expect(await labelsOf(table)).toEqual(['1 fox', '0 cat', '2 émeu', '1 fox']);
    expect(await labelsOf(table.select([2, 0]), { labelColumn: 'kind' })).toEqual(['2 émeu', '1 fox']);
    expect(await labelsOf(table.select([0, 1]), { classes: ['fox', 'cat'] })).toEqual(['0 fox', '1 cat']);
  });
});
