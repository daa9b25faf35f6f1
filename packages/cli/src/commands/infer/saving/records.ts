// The JSON that stands beside the arrays: each row's path, kept columns and labels.

import { writeFile } from 'node:fs/promises';
import { type AnyField, type AnyFields, DataLoader, type Dataset } from 'gpu-streams/data';
import { attempt } from '../../../files.js';
import { rowOf } from './arrays.js';
import type { Skipped } from './part.js';

const ROWS_AT_ONCE = 4096;

/** Gives some members of the JSON object of each of these rows, as text. */
export type Members = (indices: number[]) => Promise<string[]>;

/** The indices of the rows that were not skipped, some at a time. */
export function* chunksOf(length: number, skipped: readonly Skipped[]): Generator<number[]> {
  for (let first = 0; first < length; first += ROWS_AT_ONCE) {
    const indices = Array.from({ length: Math.min(ROWS_AT_ONCE, length - first) }, (_, i) => first + i);
    const kept = indices.filter((index) => rowOf(index, skipped) >= 0);
    if (kept.length > 0) yield kept;
  }
}

/** Writes a JSON array with one entry on each line. */
export function writeList<T>(
  path: string,
  chunks: Iterable<T>,
  entriesOf: (chunk: T) => unknown[] | Promise<unknown[]>,
): Promise<void> {
  async function* text() {
    let count = 0;
    yield '[';
    for (const chunk of chunks)
      yield (await entriesOf(chunk))
        .map((entry) => `${count++ > 0 ? ',' : ''}\n${JSON.stringify(entry)}`)
        .join('');
    yield '\n]\n';
  }
  return attempt('write', path, () => writeFile(path, text(), { flush: true }));
}

/** Writes JSON Lines. */
export function writeRecords(
  path: string,
  chunks: Iterable<number[]>,
  sources: readonly Members[],
): Promise<void> {
  async function* text() {
    for (const indices of chunks) {
      const members = await Promise.all(sources.map((membersOf) => membersOf(indices)));
      yield indices.map((_, row) => `{${members.map((each) => each[row]).join(',')}}\n`).join('');
    }
  }
  return attempt('write', path, () => writeFile(path, text(), { flush: true }));
}

export function checkKept(
  { fields, length }: Dataset<AnyFields>,
  rows: number,
  reserved: readonly string[],
): void {
  if (length !== rows) throw new Error(`--keep has ${length} rows, and the input ${rows}`);
  for (const [name, { dtype, shape }] of Object.entries(fields)) {
    if (reserved.includes(name))
      throw new Error(`--keep cannot take ${name}, since the results have that name`);
    if (shape.length > 0 || /^(bytes|b?f16)$/.test(dtype))
      throw new Error(`--keep takes one number or text a row, which ${name} is not`);
  }
}

export function keptMembers(kept: Dataset<AnyFields>): Members {
  return async (indices) => {
    await using loader = new DataLoader(kept.select(indices), { batchSize: indices.length, shard: 'none' });
    for await (const { data, extra } of loader) {
      const columns = Object.entries(kept.fields).map(([name, { dtype }]: [string, AnyField]) => {
        const values = (dtype === 'string' ? extra[name] : data[name]) as ArrayLike<unknown>;
        const key = JSON.stringify(name);
        return (row: number) =>
          `${key}:${typeof values[row] === 'bigint' ? values[row] : JSON.stringify(values[row])}`;
      });
      return indices.map((_, row) => columns.map((memberOf) => memberOf(row)).join(','));
    }
    return [];
  };
}

export function pathMembers(pictures: Dataset<AnyFields>): Members {
  return async (indices) => (await pictures.paths(indices)).map((path) => `"path":${JSON.stringify(path)}`);
}

/** `ranked` has the index and the score of each row's best labels. */
export function labelMembers(
  ranked: Dataset<AnyFields>,
  labels: readonly string[],
  skipped: readonly Skipped[],
): Members {
  return async (indices) => {
    const rows = ranked.select(indices.map((index) => rowOf(index, skipped)));
    await using loader = new DataLoader(rows, { batchSize: indices.length, shard: 'none' });
    for await (const { data } of loader) {
      const [ids, scores] = [data.label as Int32Array, data.score as Float32Array];
      const count = ids.length / indices.length;
      // Nine digits tell any two f32 values apart.
      const entryAt = (at: number) => ({
        label: labels[ids[at] as number],
        score: Number(scores[at]?.toPrecision(9)),
      });
      return indices.map((_, row) => {
        const best = Array.from({ length: count }, (_, place) => entryAt(row * count + place));
        return JSON.stringify({ ...best[0], labels: best }).slice(1, -1);
      });
    }
    return [];
  };
}
