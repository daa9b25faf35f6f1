import { readdirSync, rmSync, statSync } from 'node:fs';
import { DataLoader, openTable } from 'gpu-streams/data';
import { expect, test } from 'vitest';
import { runScript } from '../support/child.ts';
import { jsonLines, python, read, tableFolder, tableOf } from './support/tables.ts';

const { at, put, runPython } = tableFolder();
const numbered = (count, first = 0) => jsonLines(Array.from({ length: count }, (_, i) => ({ x: first + i })));
const LARGE = `{"x": [${Array(100).fill(12_345)}]}\n`.repeat(20_000);

function cachedBytes() {
  const entries = readdirSync(at('cache'), { recursive: true, withFileTypes: true });
  return entries.reduce(
    (total, entry) => total + (entry.isFile() ? statSync(`${entry.parentPath}/${entry.name}`).size : 0),
    0,
  );
}

test('a glob gives its files in natural order', async () => {
  for (const shard of [10, 9, 1]) put(numbered(1, shard), `shard-${shard}.jsonl`);
  expect(await read(at('shard-*.jsonl'))).toEqual({ x: [1n, 9n, 10n] });
  await expect(tableOf(at('shard-{9..11}.jsonl'))).rejects.toThrow(/shard-11.jsonl.*ENOENT/);
});

test('progress rises to the total in each stage, and a file is converted only once', async () => {
  const paths = [put(LARGE), put('{"x": [1]}')];
  const total = LARGE.length + 10;
  const reports = [];
  const onProgress = (progress) => reports.push(progress);
  await tableOf(paths, { onProgress });
  for (const stage of ['indexing', 'converting']) {
    const done = reports.filter((report) => report.stage === stage).map(({ done }) => done);
    expect(done).toEqual(done.toSorted((a, b) => a - b));
    expect(reports).toContainEqual({ stage, unit: 'bytes', done: total, total });
  }
  reports.length = 0;
  expect((await tableOf(paths.toReversed(), { onProgress })).length).toBe(20_001);
  expect(reports).toEqual([]);
});

test('a changed file or option gives the new rows', async () => {
  const path = put('{"x": 1}\n{}', 'changing');
  expect(await read(path, { nulls: 5 })).toEqual({ x: [1n, 5n] });
  expect(await read(path, { nulls: 6 })).toEqual({ x: [1n, 6n] });
  put('{"x": 2}\n{}', 'changing');
  expect(await read(path, { nulls: 6 })).toEqual({ x: [2n, 6n] });
});

test('a signal or an error of onProgress ends a conversion, and leaves no draft', async () => {
  const path = put(LARGE);
  const reason = new Error('enough');
  await expect(openTable(path, { signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
  await expect(openTable(path, { onProgress: () => expect.fail('thrown') })).rejects.toThrow('thrown');
  const controller = new AbortController();
  const onProgress = ({ stage }) => stage === 'converting' && controller.abort(reason);
  await expect(openTable(path, { signal: controller.signal, onProgress })).rejects.toBe(reason);
  expect(readdirSync(at('cache'), { recursive: true }).filter((name) => name.includes('draft'))).toEqual([]);
  expect((await tableOf(path)).length).toBe(20_000);
});

test('processes that open the same files at once get the same rows, and end by themselves', async () => {
  const paths = [put(numbered(1000)), put(numbered(1000, 1000))];
  const script = new URL('support/sum.js', import.meta.url);
  const results = await Promise.all([1, 2, 3].map(() => runScript(script, { args: paths })));
  expect(results).toMatchObject(Array(3).fill({ status: 0, stdout: '1999000\n', stderr: '' }));
});

test('a state resumes on a copy of the rows in other files, with an empty cache', async () => {
  const options = { batchSize: 4, shuffle: true, seed: 3 };
  async function epochOf(paths, state) {
    await using loader = new DataLoader(await tableOf(paths), options);
    if (state) loader.restore(state);
    const steps = [];
    for await (const batch of loader) steps.push({ values: [...batch.data.x], state: loader.state() });
    return steps;
  }
  const whole = await epochOf(put(numbered(20)), undefined);
  rmSync(at('cache'), { recursive: true });
  expect(await epochOf([put(numbered(5)), put(numbered(15, 5))], whole[1].state)).toEqual(whole.slice(2));
  await expect(epochOf(put(numbered(20, 1)), whole[1].state)).rejects.toThrow(/fingerprint|another|differ/);
});

test('uncompressed Arrow is mapped in place, but for the columns that cannot be', async ({ skip }) => {
  skip(!python, 'it needs pyarrow');
  runPython(`
rows = 2000
ipc('mapped.arrow', pa.table({
    'tokens': [np.arange(i % 500) for i in range(rows)], 'text': ['word ' * 100] * rows,
    'vector': pa.FixedSizeListArray.from_arrays(np.arange(rows * 64.0), 64), 'flag': [True] * rows}), 100)`);
  await tableOf(put(numbered(1)));
  const before = cachedBytes();
  const table = await tableOf(at('mapped.arrow'));
  expect(cachedBytes() - before).toBeLessThan(10_000);
  const { tokens, text, vector, flag } = await table.get(1503);
  expect([[...tokens], text.length, vector[1], flag[0]]).toEqual([[0n, 1n, 2n], 500, 1503 * 64 + 1, 1]);
});

test.for([
  [{ colums: [] }, "Unexpected 'colums' in the options"],
  [{ columns: 'x' }, 'Expected columns to be an array of names'],
  [{ columns: [] }, 'at least one name'],
  [{ columns: [1] }, 'Expected each of columns to be a string'],
  [{ columns: { x: 'i32' } }, "Expected columns['x'] to be an object"],
  [{ columns: { x: { as: 'int' } } }, "Expected columns['x'].as to be one of"],
  [{ columns: { x: { shape: [2, null] } } }, "Expected columns['x'].shape[1] to be a number"],
  [{ nulls: null }, 'Expected nulls to be'],
  [{ nulls: { x: [1] } }, "Expected nulls['x'] to be"],
  [{ nulls: { y: 1 } }, "it has no column 'y', only 'x'"],
  [{ nulls: { x: 2n ** 64n } }, 'cannot hold'],
  [{ separator: '"' }, 'Expected separator to be'],
  [{ encoding: 'ansi' }, '"ansi" encoding is not supported'],
  [{ header: 'x' }, 'Expected header to be'],
  [{ columns: () => [] }, 'at least one name'],
  [{ threads: 0 }, 'Expected threads to be an integer'],
  [{ onProgress: 1 }, 'Expected onProgress to be a function'],
  [{ signal: {} }, 'Expected signal to be an AbortSignal'],
])('the options %o are refused', async ([options, why]) => {
  await expect(openTable(put(numbered(1)), options)).rejects.toThrow(why);
});
