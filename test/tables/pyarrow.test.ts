/** @module-tag long */
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { pyarrowReadings, python, readLikePyarrow, runSupport, tableFolder } from './support/tables.ts';

const { folder, at } = tableFolder();

describe.skipIf(!python)("a table equals pyarrow's reading (needs pyarrow)", () => {
  let readings: object;
  beforeAll(() => {
    mkdirSync(at('written'));
    runSupport('write.py', at('written'));
    readings = pyarrowReadings(
      folder,
      readdirSync(at('written')).map((name) => join(at('written'), name)),
    );
  }, 180_000);

  test.for([
    ['Parquet with each codec', /\/[a-z4]+-v\d[^/]*\.parquet$/, 24],
    ['Parquet with each encoding', /\/[A-Z_]+-v\d[^/]*\.parquet$/, 24],
    ['other Parquet', /\/(?![^/]*-v\d)[^/]*\.parquet$/, 8],
    ['Arrow', /\.arrow$/, 23],
    ['JSON Lines', /\.jsonl(\.gz)?$/, 2],
  ])('%s', { timeout: 180_000 }, async ([, pattern, count]) => {
    const files = Object.entries(readings).filter(([path]) => pattern.test(path));
    expect(files).toHaveLength(count);
    for (const [path, { columns, error }] of files) {
      expect(error, path).toBeUndefined();
      expect(await readLikePyarrow(path, columns), path).toEqual(columns);
    }
  });
});
