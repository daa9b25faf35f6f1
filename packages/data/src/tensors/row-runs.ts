import { types } from 'node:util';
import { checkInteger, isCount, isObject, pace, steps, wrongType } from '#support';

/** Checking or sorting this many indices holds the event loop for about a millisecond. */
const SLICE_ROWS = 2 ** 13;

/** Rows that follow each other in a file. `at` is the position of the first among the indices. */
export interface Run {
  at: number;
  row: number;
  count: number;
}

/** A copy of the user's indices, which is all that has to be done before their call returns. */
export function copyIndices(indices: unknown): ArrayLike<unknown> {
  if (types.isTypedArray(indices)) return Uint8Array.prototype.slice.call(indices); // Buffer's own does not copy.
  if (!isObject(indices) || !isCount(indices.length))
    throw wrongType('indices', 'an array of indices', indices);
  return Array.prototype.slice.call(indices);
}

/** The indices in slices, each checked to lie from -1 to `rows - 1`. The event loop turns meanwhile. */
export async function checkedSlices(indices: ArrayLike<unknown>, rows: number): Promise<Float64Array[]> {
  const slices: Float64Array[] = [];
  for (const first of steps(indices.length, SLICE_ROWS)) {
    const slice = new Float64Array(Math.min(SLICE_ROWS, indices.length - first));
    for (let i = 0; i < slice.length; i++) {
      const index = indices[first + i];
      slice[i] = checkInteger(
        'each of indices',
        typeof index === 'bigint' ? Number(index) : index,
        -1,
        rows - 1,
      );
    }
    slices.push(slice);
    await pace();
  }
  return slices;
}

export function hasRepeats(rows: Float64Array): boolean {
  return rows.toSorted().some((row, i, sorted) => row >= 0 && row === sorted[i - 1]);
}

/** The runs among some rows, leaving out those at -1. */
export function* runsOf(rows: Float64Array): Generator<Run> {
  for (let at = 0, count = 1; at < rows.length; at += count, count = 1) {
    const row = rows[at] as number;
    if (row < 0) continue;
    while (rows[at + count] === row + count) count++;
    yield { at, row, count };
  }
}
