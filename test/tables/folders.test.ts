import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DataLoader } from 'gpu-streams/data';
import { expect, test } from 'vitest';
import { read, refusalOf, tableFolder, tableOf } from './support/tables.ts';

const { at } = tableFolder();
let count = 0;

/** A folder with these files. Each holds one row, with its place in the list, unless its content is given. */
function folderOf(names, contents = {}) {
  const folder = at(`run=${count++}`);
  for (const [i, name] of names.entries()) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      contents[name] ?? (name.includes('json') ? `{"x": ${i}}` : `x\n${i}\n`),
    );
  }
  return folder;
}

test("parts come in natural order, and Spark's markers and other files are passed over", async () => {
  const folder = folderOf([
    'part-9.csv',
    'part-10.csv',
    '_SUCCESS',
    '.part-9.csv.crc',
    '_old/a.csv',
    'README.md',
    'info.json',
  ]);
  expect(await read(folder)).toEqual({ x: [0n, 1n] });
  expect((await tableOf(folder)).files).toEqual(
    [9, 10].map((i) => ({ path: `${folder}/part-${i}.csv`, rows: 1 })),
  );
});

test('the keys of a partitioned folder are columns, also through a glob or a list', async () => {
  const names = ['year=9/code=007/a.jsonl', 'year=10/code=a%2Fb/a.jsonl'];
  const folder = folderOf(names);
  for (const paths of [folder, `${folder}/**/*.jsonl`, names.map((name) => join(folder, name))])
    expect(await read(paths)).toEqual({ x: [0n, 1n], year: [9n, 10n], code: ['007', 'a/b'] });
  expect(await read(join(folder, names[0]))).toEqual({ x: [0n] });
  expect(await read(folder, { columns: { year: { as: 'f32' } } })).toEqual({ year: [9, 10] });
});

test('a missing key is a null', async () => {
  const folder = folderOf(['k=1/a.csv', 'k=__HIVE_DEFAULT_PARTITION__/a.csv']);
  expect(await refusalOf(folder)).toContain("column 'k' has a null");
  expect(await read(folder, { nulls: -1 })).toEqual({ x: [0n, 1n], k: [1n, -1n] });
});

test('a state that was saved without the keys resumes with them', async () => {
  const glob = `${folderOf(['k=1/a.csv', 'k=2/a.csv'])}/*/*.csv`;
  await using without = new DataLoader(await tableOf(glob, { columns: ['x'] }), { batchSize: 1 });
  await using withKeys = new DataLoader(await tableOf(glob), { batchSize: 1 });
  expect(withKeys.state()).toEqual(without.state());
});

test.for([
  [['train.csv', 'test.csv'], "the splits [ 'test', 'train' ]"],
  [['data/train-00000-of-00001.csv', 'data/validation-00000-of-00001.csv'], 'the splits'],
  [['dataset_dict.json'], "the splits [ 'a', 'b' ]"],
  [['a.csv', 'a.jsonl'], 'several formats'],
  [['a.csv', '_temporary/0/b.csv'], 'Spark has not finished'],
  [['a.parquet', '_delta_log/0.json'], 'a Delta table'],
  [['a.png'], 'no Parquet, Arrow, CSV or JSON files'],
])('a folder of %j is refused', async ([names, why]) => {
  expect(await refusalOf(folderOf(names, { 'dataset_dict.json': '{"splits": ["a", "b"]}' }))).toContain(why);
});
