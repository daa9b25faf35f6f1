// Set GPU_STREAMS_TEST_TABLES to a folder that holds data/ of apache/parquet-testing and
// data/arrow-ipc-stream/integration/ of apache/arrow-testing, at any depth.

import { isDeepStrictEqual } from 'node:util';
import { globSync } from 'glob';
import { openTable } from 'gpu-streams/data';
import { expect, test } from 'vitest';
import { pyarrowReadings, python, readLikePyarrow, tableFolder } from './support/tables.ts';

const source = process.env.GPU_STREAMS_TEST_TABLES;
const { folder } = tableFolder();

/** The only files that may be refused, and the cause that each must be refused for. */
const REFUSED = [
  [/\.encrypted$/, /is encrypted/],
  [/bigendian/, /is big-endian/],
  [/corrupt-checksum/, /fails its checksum/],
];

test.for([
  ['Parquet', '**/*.{parquet,parquet.encrypted}'],
  ['Arrow', '**/*.{arrow_file,stream}'],
])(
  "%s's public test files open, and equal pyarrow's reading",
  { timeout: 900_000 },
  async ([, pattern], { skip }) => {
    skip(!source || !python, 'it needs pyarrow, and the files in the folder GPU_STREAMS_TEST_TABLES');
    const paths = globSync(pattern, {
      cwd: source,
      absolute: true,
      ignore: '**/*{fuzz,crash,bad_data}*/**',
    }).sort();
    expect(paths.length).toBeGreaterThan(50);
    const faults = [];
    for (const [path, { columns = [] }] of Object.entries(pyarrowReadings(folder, paths))) {
      // pyarrow reads a map with no values as a list.
      const held = columns.filter(({ name }) => name !== 'my_map_no_v');
      const fault = await faultOf(path, held).catch(({ message }) =>
        REFUSED.some(([name, cause]) => name.test(path) && cause.test(message)) ? undefined : message,
      );
      if (fault) faults.push(fault);
    }
    expect(faults).toEqual([]);
  },
);

async function faultOf(path, columns) {
  await (await openTable(path)).close();
  // pyarrow wraps the times that nanoseconds cannot hold.
  if (columns.length === 0 || path.endsWith('int96_from_spark.parquet')) return undefined;
  const read = await readLikePyarrow(path, columns);
  const wrong = columns.find((column, i) => !isDeepStrictEqual(read[i], column));
  return wrong && `${path} differs in ${wrong.name}`;
}
