// Set GPU_STREAMS_TEST_TABLES to a folder that holds data/ of apache/parquet-testing and
// data/arrow-ipc-stream/integration/ of apache/arrow-testing, at any depth.

import { isDeepStrictEqual } from 'node:util';
import { globSync } from 'glob';
import { openTable } from 'gpu-streams/data';
import { expect, test } from 'vitest';
import { pyarrowReadings, python, readLikePyarrow, tableFolder } from './support/tables.ts';

const source = process.env.GPU_STREAMS_TEST_TABLES;
const { folder } = tableFolder();

test.for([
  ['Parquet', '**/*.{parquet,parquet.encrypted}'],
  ['Arrow', '**/*.{arrow_file,stream}'],
])(
  "%s's public test files equal pyarrow's reading or are refused",
  { timeout: 900_000 },
  async ([format, pattern], { skip }) => {
    skip(!source || !python, 'it needs pyarrow, and the files in the folder GPU_STREAMS_TEST_TABLES');
    const paths = globSync(pattern, {
      cwd: source,
      absolute: true,
      ignore: '**/*{fuzz,crash,bad_data}*/**',
    }).sort();
    const outcomes = {};
    for (const [path, { columns = [], others, error }] of Object.entries(pyarrowReadings(folder, paths))) {
      const outcome = await judge(path, columns, others, error).catch((refusal) => {
        if (refusal.code !== 'BAD_DATA') throw refusal;
        if (error) return 'refused, as by pyarrow';
        if (columns.length === 0) return 'refused, with no column of a supported type';
        return `refused: ${refusal.message.replace(/^.*?": /, '')}`;
      });
      outcomes[outcome] = [...(outcomes[outcome] ?? []), path.slice(source.length)];
    }
    const lines = Object.entries(outcomes).map(
      ([outcome, files]) => `${files.length} ${outcome}${files.length < 4 ? ` (${files})` : ''}`,
    );
    console.log([`${format}: ${paths.length} files`, ...lines].join('\n'));
    expect(outcomes.wrong).toBeUndefined();
    expect(outcomes.equal.length).toBeGreaterThan(0);
  },
);

async function judge(path, columns, others, error) {
  if (columns.length === 0) {
    await (await openTable(path, { nulls: 7 })).close();
    return error ? 'read, but not by pyarrow' : 'wrong';
  }
  if (!isDeepStrictEqual(await readLikePyarrow(path, columns), columns)) return 'wrong';
  return others > 0 ? 'equal in the columns of supported types' : 'equal';
}
