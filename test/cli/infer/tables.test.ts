import { expect } from 'vitest';
import { range } from '../../conformance/support/rig.ts';
import { test, workplace } from './support.ts';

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

test('columns that --feed leaves out are not read', async () => {
  const w = workplace({
    't.jsonl': lines([
      { ids: [5, 7], keep: [0, 1], score: 1 },
      { ids: [9], keep: [1], score: null },
    ]),
  });
  expect(await w.refusal('embedder t.jsonl --out out.npy')).toMatch(/t\.jsonl.*score.*--feed/);
  await w.infer('embedder t.jsonl --out out.npy --feed ids,attention_mask=keep');
  expect(w.load().values).toEqual([1, 7, -14, 1, 9, -18]);
});

test('an output for each token needs one --length, which every list must fit', async () => {
  const w = withTokens();
  const line = 'copy_tokens t.jsonl --out out.npy --batch-size 2 --force';
  expect(await w.refusal(line)).toMatch(/output y are now i32 \[4\] and now i32 \[5\].*--length/);
  expect(await w.refusal(`${line} --length 4`)).toMatch(/tokens is longer than 4 in row 3/);
  await w.infer(`${line} --length 7`);
  const values = TOKENS.flatMap((tokens) => range(7, (i) => tokens[i] ?? 0));
  expect(w.load()).toEqual({ dtype: 'i32', shape: [11, 7], values });
});

test('lists are padded to a fixed batch size and length', async () => {
  const w = withTokens();
  await w.infer('copy_fives t.jsonl --out out.npy --feed tokens.mask');
  expect(w.load().values).toEqual(TOKENS.flatMap(({ length }) => range(6, (i) => Number(i < length))));
});
