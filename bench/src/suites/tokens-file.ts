import { deepStrictEqual } from 'node:assert';
import { randomFillSync } from 'node:crypto';
import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { batchType, Column, int32, list, tableFromColumns, tableToIPC } from '@uwdata/flechette';

/** Hugging Face's data sets are written with as many. */
const ROWS_PER_RECORD_BATCH = 1000;

const NO_NULLS = { nullCount: 0, validity: new Uint8Array(0) };

/** The logarithm of a row's length is normal, with this deviation. */
const SPREAD = 0.8;

function randomLength(median: number, longest: number): number {
  const normal = Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
  return Math.min(Math.ceil(median * Math.exp(SPREAD * normal)), longest);
}

/** A temporary Arrow file, in the page cache, whose column `tokens` has lists of random `i32` values. */
export async function createTokenFile(rows: number, median: number, longest: number) {
  const offsets = new Int32Array(rows + 1);
  const startOf = (row: number) => offsets[row] as number;
  for (let row = 0; row < rows; row++) offsets[row + 1] = startOf(row) + randomLength(median, longest);
  const tokens = randomFillSync(new Int32Array(startOf(rows)));

  const [itemType, type] = [int32(), list(int32())];
  const [Items, Lists] = [batchType(itemType), batchType(type)];
  const batches = [];
  for (let first = 0; first < rows; first += ROWS_PER_RECORD_BATCH) {
    const length = Math.min(ROWS_PER_RECORD_BATCH, rows - first);
    const values = tokens.subarray(startOf(first), startOf(first + length));
    const children = [new Items({ length: values.length, ...NO_NULLS, type: itemType, values })];
    const own = offsets.slice(first, first + length + 1).map((offset) => offset - startOf(first));
    batches.push(new Lists({ length, ...NO_NULLS, type, offsets: own, children }));
  }
  const folder = await mkdtemp(join(tmpdir(), 'gpu-streams-bench-'));
  const path = join(folder, 'tokens.arrow');
  await using file = await open(path, 'w');
  const table = tableFromColumns({ tokens: new Column(batches) });
  await file.writeFile(tableToIPC(table, { format: 'file' }) as Uint8Array);
  await file.sync(); // Or the kernel would write it back in the middle of somebody's round.

  return {
    path,
    /** Every row's values, end to end. */
    tokens,

    /** Throws unless `padded` and `lengths` are those of the rows at these indices. */
    check(padded: Int32Array, lengths: Int32Array, indices: readonly number[]): void {
      const lists = indices.map((index) => tokens.subarray(startOf(index), startOf(index + 1)));
      const expectedLengths = Int32Array.from(lists, ({ length }) => length);
      const width = Math.max(...expectedLengths);
      const expected = new Int32Array(indices.length * width);
      for (const [row, values] of lists.entries()) expected.set(values, row * width);
      deepStrictEqual([padded, lengths], [expected, expectedLengths], 'wrong rows arrived');
    },

    [Symbol.asyncDispose]: () => rm(folder, { recursive: true }),
  };
}

export type TokenFile = Awaited<ReturnType<typeof createTokenFile>>;
