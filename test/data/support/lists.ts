import fc from 'fast-check';
import { dtypes } from 'gpu-streams';
import { expect, onTestFinished } from 'vitest';
import { datasetOf } from '../../../packages/data/dist/sources/dataset-of.js';
import { Storage } from '../../../packages/data/dist/storage/storage.js';
import { mapTable } from '../../../packages/data/dist/storage/stored-table.js';
import { TableWriter } from '../../../packages/data/dist/storage/table-writer.js';
import { range } from '../../conformance/support/rig.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { collect, valuesOf } from './loading.ts';

export const LIST = { dtype: 'i32', shape: [null] } as const;
export const STRING = { dtype: 'string', shape: [] } as const;
export const BYTES = { dtype: 'bytes', shape: [] } as const;

/** A storage that is closed when the running test ends. */
export function storageForTest() {
  const storage = new Storage();
  onTestFinished(() => storage[Symbol.asyncDispose]());
  return storage;
}

/** Writes a stored table of one chunk for each column, given as `[field, chunk]`, and gives its folder. */
export async function writeTable(columns) {
  const folder = scratchFolder();
  const writer = new TableWriter(folder);
  for (const [name, [field, chunk]] of Object.entries(columns))
    await writer.column(name, field).append(chunk);
  await writer.finish();
  return folder;
}

export async function openStored(...folders) {
  const storage = storageForTest();
  const parts = [];
  for (const origin of folders) parts.push({ origin, ...(await mapTable(origin, storage)) });
  return datasetOf(parts, storage, { operation: 'test' });
}

export const tableOf = async (columns) => openStored(await writeTable(columns));

/** One segment in memory, whose offsets and values start at an odd byte of one region. */
export async function segmentOf(storage, offsets, values, dtype = 'i32', width = 1) {
  const parts = [new Uint8Array(1), offsets, values].map((array) => new Uint8Array(array.buffer));
  const region = await storage.copy(Buffer.concat(parts), 'the segment');
  return {
    rows: offsets.length - 1,
    offsets: { region, offset: 1, dtype: offsets instanceof Int32Array ? 'i32' : 'i64' },
    values: { region, offset: 1 + offsets.byteLength, items: values.length / width, dtype },
  };
}

/**
 * A data set in memory of `rows`, which are arrays of numbers, as `tokens`, with each row's number as `id` and its
 * values in words as `text`. It has a segment for every `perSegment` rows, whose offsets do not start at 0.
 */
export async function listsOf(rows, { perSegment = 7, dtype = 'i32', item = [] } = {}) {
  const storage = storageForTest();
  const width = item.reduce((a, b) => a * b, 1);
  const segmentsOf = async (all, stored, itemWidth) => {
    const segments = [];
    for (let first = 0; first < all.length; first += perSegment) {
      const own = [range(itemWidth, () => 99), ...all.slice(first, first + perSegment)];
      let end = 0;
      const ends = own.map((row) => (end += row.length / itemWidth));
      const offsets = segments.length % 2 ? Int32Array.from(ends) : BigInt64Array.from(ends, BigInt);
      segments.push(
        await segmentOf(storage, offsets, dtypes[stored].Array.from(own.flat()), stored, itemWidth),
      );
    }
    return segments;
  };
  const ids = await storage.copy(Int32Array.from(rows.keys()), 'ids');
  const texts = rows.map((row) => [...Buffer.from(textOf(row))]);
  const layouts = {
    tokens: { dtype, shape: [null, ...item], segments: await segmentsOf(rows, 'i32', width) },
    id: {
      dtype: 'i32',
      shape: [],
      segments: [{ region: ids, offset: 0, rows: rows.length, stride: 4, dtype: 'i32', bigEndian: false }],
    },
    text: { ...STRING, segments: await segmentsOf(texts, 'u8', 1) },
  };
  return datasetOf([{ origin: 'rows', layouts }], storage, { operation: 'test' });
}

export const textOf = (row) => row.slice(0, 3).join('→');

/** Rows of these lengths, in which no value is 0 or comes twice. */
export function rowsOf(lengths) {
  let next = 1;
  return lengths.map((length) => range(length, () => next++));
}

export const someRows = (maxLength = 40) => fc.array(fc.nat(12), { maxLength, size: 'max' }).map(rowsOf);

/** Runs an epoch of {@link listsOf}, checks each batch against `rows`, and gives the `id` of each batch's samples. */
export function checkedLists(loader, rows, padValue = 0) {
  return collect(loader, async (batch) => {
    const ids = (await valuesOf(batch.data.id)).slice(0, batch.validSize);
    const own = range(batch.size, (row) => rows[ids[row]] ?? []);
    const lengths = own.map((row) => row.length);
    const width = Math.max(0, ...lengths);
    expect(batch.shapes).toEqual({ tokens: [batch.size, width], id: [batch.size] });
    expect(batch.lengths).toEqual({ tokens: Int32Array.from(lengths) });
    expect((await valuesOf(batch.data.tokens)).join()).toBe(
      own.flatMap((row) => range(width, (i) => row[i] ?? padValue)).join(),
    );
    expect(batch.extra.text ?? []).toEqual(ids.map((id) => textOf(rows[id])));
    if (ArrayBuffer.isView(batch.data.id)) expect(batch.deviceLengths).toEqual({});
    else expect(await valuesOf(batch.deviceLengths.tokens)).toEqual(lengths);
    return ids;
  });
}
