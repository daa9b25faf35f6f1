import { mkdirSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { range } from '../../conformance/support/rig.ts';
import { array, test, workplace } from './support.ts';

const TOKENS = range(11, (row) => range(1 + ((row * 3) % 5), (i) => row + i + 1));
const lines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
const withTokens = () =>
  workplace({
    't.jsonl': lines(TOKENS.map((tokens, label) => ({ text: label ? 'a' : null, label, tokens }))),
  });

test('the only list feeds the first input, and its lengths the mask', async () => {
  const w = withTokens();
  await w.infer('embedder t.jsonl --out out.npy --batch-size 4');
  const sums = TOKENS.map((tokens) => tokens.reduce((a, b) => a + b));
  expect(w.load().values).toEqual(TOKENS.flatMap(({ length }, row) => [length, sums[row], -2 * sums[row]]));
});

test('only the columns that feed the model are read', async () => {
  const w = workplace({
    't.jsonl': lines([
      { ids: [5, 7], keep: [0, 1], score: 1, mixed: 1 },
      { ids: [9], keep: [1], score: null, mixed: 'a' },
    ]),
  });
  expect(await w.refusal('embedder t.jsonl --out out.npy')).toMatch(
    /--feed input_ids=.* among: ids, keep, score/,
  );
  await w.infer('embedder t.jsonl --out out.npy --feed ids,attention_mask=keep');
  expect(w.load().values).toEqual([1, 7, -14, 1, 9, -18]);
  expect(await w.refusal('copy_any t.jsonl --out a.npy --feed score')).toMatch(
    /'score' has a null in row 1.*--nulls/,
  );
  await w.infer('copy_any t.jsonl --out a.npy --feed score --nulls -1');
  expect(w.load('a.npy').values).toEqual([1, -1]);
});

test("a folder of CSV gives several columns to one input, and keeps its identifiers and its files' counts", async () => {
  const w = workplace();
  for (const [year, rows] of [
    [9, '007;1,5;2\n9007199254740993;3;4\n'],
    [10, 'x;5;6\n'],
  ]) {
    mkdirSync(w.at(`t/year=${year}`), { recursive: true });
    writeFileSync(w.at(`t/year=${year}/a.csv`), `id;a;b\n${rows}`);
  }
  const line = 'copy_any t --out out.npy --feed x=b,a,year --keep id,year';
  expect(await w.refusal(line)).toMatch(/'1,5'.*--decimal/);
  await w.infer(`${line} --decimal ,`);
  expect(w.load()).toEqual({ dtype: 'f32', shape: [3, 3], values: [2, 1.5, 9, 4, 3, 9, 6, 5, 10] });
  expect(w.lines('out.kept.jsonl')).toEqual([
    { id: '007', year: 9 },
    { id: '9007199254740993', year: 9 },
    { id: 'x', year: 10 },
  ]);
  expect(w.json('out.sources.json').files).toEqual([
    { path: 't/year=9/a.csv', rows: 2 },
    { path: 't/year=10/a.csv', rows: 1 },
  ]);
});

test('a model with no mask never gets padding', async () => {
  const rows = range(150, (row) => range(1 + ((row * 7) % 5), (i) => row + 2 * i));
  const w = workplace({ 't.jsonl': lines(rows.map((tokens) => ({ tokens }))) });
  await w.infer('mean_token t.jsonl --out out.npy --batch-size 2');
  expect(w.load().values).toEqual(rows.map((tokens, row) => row + tokens.length - 1));
  expect(await w.refusal('mean_token t.jsonl --out a.npy --length 5')).toMatch(/takes no mask.*--pad/);
});

test('an output for each token needs one --length, and the first error says all that is needed', async () => {
  const w = withTokens();
  const line = 'copy_tokens t.jsonl --out out.npy --batch-size 2';
  expect(await w.refusal(line)).toMatch(/output y has a size that follows.*Give --length 5 and --pad 0/);
  expect(await w.refusal(`${line} --length 4 --pad 0`)).toMatch(/tokens is longer than 4 in row 3/);
  await w.infer(`${line} --length 7 --pad -1`);
  const values = TOKENS.flatMap((tokens) => range(7, (i) => tokens[i] ?? -1));
  expect(w.load()).toEqual({ dtype: 'i32', shape: [11, 7], values });
});

test("a row past the model's positions is named, --truncate cuts it, and token types are zeros", async () => {
  const w = withTokens();
  const line = 'four_positions t.jsonl --out out.npy --batch-size 2';
  expect(await w.refusal(line)).toMatch(/tokens is longer than 4 in row 3\. Give --truncate/);
  expect((await w.infer(`${line} --truncate`)).result.truncated).toBe(2);
  expect(w.load().values).toEqual(TOKENS.map((tokens) => tokens.slice(0, 4).reduce((a, b) => a + b)));
});

test.for([
  [
    't.jsonl',
    1,
    [
      [5, 6, 7],
      [8, 1, 1],
      [1, 1, 9],
    ],
  ],
  [
    't.jsonl',
    0,
    [
      [5, 6, 7],
      [3, 5, 0],
      [4, 5, 0],
    ],
  ],
  [
    'a.npy',
    0,
    [
      [5, 6, 7],
      [8, 0, 0],
      [9, 0, 0],
    ],
  ],
])(
  'the padded ids of %s get no mask of ones, and --pad %d makes the right one',
  async ([file, pad, rows]) => {
    const w = workplace({
      't.jsonl': lines(rows.map((ids) => ({ ids }))),
      'a.npy': array('i32', [3, 3], (i) => rows.flat()[i]),
    });
    expect(await w.refusal(`four_positions ${file} --out out.npy`)).toMatch(/padded already.*--pad/);
    await w.infer(`four_positions ${file} --out out.npy --pad ${pad}`);
    expect(w.load().values).toEqual([18, 8, 9]);
  },
);

test('lists are padded to a fixed batch size and length', async () => {
  const w = withTokens();
  await w.infer('copy_fives t.jsonl --out out.npy --feed tokens.mask');
  expect(w.load().values).toEqual(TOKENS.flatMap(({ length }) => range(6, (i) => Number(i < length))));
});
