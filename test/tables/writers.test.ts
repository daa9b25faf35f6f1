import { readdirSync, readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { pythonWith } from '../support/conda.ts';
import {
  columnsOf,
  pyarrowReadings,
  readLikePyarrow,
  runSupport,
  tableFolder,
  tableOf,
} from './support/tables.ts';

const { folder, at } = tableFolder();

describe.skipIf(!pythonWith('pandas', 'polars', 'duckdb', 'datasets'))(
  'files as they are saved (needs their four writers)',
  () => {
    let readings: object;
    beforeAll(() => {
      vi.stubEnv('HF_DATASETS_DISABLE_PROGRESS_BARS', '1');
      runSupport('writers.py', folder);
      readings = JSON.parse(readFileSync(at('readings.json'), 'utf8'));
    }, 180_000);

    test.for([
      ['pandas', 6],
      ['polars', 4],
      ['duckdb', 4],
      ['datasets', 3],
    ])("%s's text files and folders equal pandas' or pyarrow's reading", async ([writer, count]) => {
      const names = Object.keys(readings).filter((name) => name.startsWith(writer));
      expect(names).toHaveLength(count);
      const plain = (value) => (typeof value === 'string' ? value : Number(value ?? NaN));
      for (const name of names) {
        const rows = readings[name].toSorted((a, b) => a.id - b.id);
        const columns = await columnsOf(await tableOf(at(name)));
        const places = rows.map(({ id }) => columns.id.indexOf(BigInt(id)));
        expect([Object.keys(columns), columns.id.length], name).toEqual([Object.keys(rows[0]), 12]);
        if (!name.endsWith('-folder')) expect(places).toEqual([...places.keys()]);
        for (const [key, values] of Object.entries(columns))
          expect(
            places.map((place) => plain(values[place])),
            `${key} of ${name}`,
          ).toEqual(rows.map((row) => plain(row[key])));
      }
    });

    test("their Parquet and Arrow files equal pyarrow's reading", async () => {
      const paths = readdirSync(folder)
        .filter((name) => /\.(parquet|arrow|feather)$/.test(name))
        .map(at);
      expect(paths).toHaveLength(6);
      for (const [path, { columns, others }] of Object.entries(pyarrowReadings(folder, paths))) {
        expect(others).toBe(0);
        expect(await readLikePyarrow(path, columns), path).toEqual(columns);
        expect(Object.keys((await tableOf(path)).unreadable)).toEqual(
          path.includes('duckdb') ? ['half'] : [],
        );
      }
    });

    test("datasets' Array2D has its shape", async () => {
      expect((await tableOf(at('grids'))).fields).toEqual({ grid: { dtype: 'i32', shape: [2, 3] } });
    });
  },
);
