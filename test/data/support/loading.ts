import { DataLoader, openDataset } from 'gpu-streams/data';
import { expect, onTestFinished, vi } from 'vitest';
import { range } from '../../conformance/support/rig.ts';

function closedAfterTest(resource) {
  onTestFinished(() => resource.close());
  return resource;
}

export const datasetOf = async (fields, options = {}) => closedAfterTest(await openDataset(fields, options));

export const loaderOf = (source, options) => closedAfterTest(new DataLoader(source, options));

/** The row of sample `index` in every numbered source. It has no zero, so padding stands out. */
export const rowOf = (index, width = 3) =>
  range(width, (column) => (index < 0 ? 0 : index * width + column + 1));

export const FIELDS = { x: { dtype: 'u32', shape: [3] } } as const;

/** A data set whose field `x` holds {@link rowOf} each sample. */
export function numbered(length, width = 3) {
  return datasetOf({
    x: { data: new Uint32Array(length * width).map((_, i) => i + 1), shape: [length, width] },
  });
}

/** The same samples from each kind of source, as the source and the options that it needs. */
export const SOURCES = {
  'a data set': async (length) => [await numbered(length), {}],
  'get()': async (length) => [{ length, fields: FIELDS, get: async (index) => ({ x: rowOf(index) }) }, {}],
  'an iterable': async (length) => [
    {
      async *[Symbol.asyncIterator]() {
        for (let index = 0; index < length; index++) yield { x: Uint32Array.from(rowOf(index)) };
      },
    },
    { fields: FIELDS },
  ],
};

/** The values of a typed array or a device buffer. */
export async function valuesOf(array) {
  return [...(ArrayBuffer.isView(array) ? array : await array.device.defaultStream.read(array))];
}

/** Runs an epoch of a numbered source, checks every row against its index, and gives each batch's indices. */
export async function checkedEpoch(loader, width = 3) {
  const batches = [];
  for await (const batch of loader) {
    expect(batch.shapes).toEqual({ x: [batch.size, width] });
    expect((await valuesOf(batch.data.x)).join()).toBe(
      batch.indices.flatMap((index) => rowOf(index, width)).join(),
    );
    expect(batch.validSize).toBe(batch.indices.filter((index) => index >= 0).length);
    batches.push(batch.indices);
  }
  return batches;
}

/** Every value of one field, in order. */
export async function readField(source, options = {}) {
  await using dataset = await openDataset({ x: source });
  await using loader = new DataLoader(dataset, { batchSize: 4, ...options });
  const values = [];
  for await (const batch of loader) values.push(...(await valuesOf(batch.data.x)));
  return { ...dataset.fields.x, length: dataset.length, values };
}

export const sorted = (numbers) => numbers.toSorted((a, b) => a - b);

export const CACHES = ['none', 'pinned', 'device'];

/** What `pick` makes of each batch of an epoch. */
export async function collect(loader, pick = (batch) => batch) {
  const picked = [];
  for await (const batch of loader) picked.push(await pick(batch));
  return picked;
}

/** Runs an epoch of a view of numbered data sets, and gives the number of each row, or -1 for padding. */
export async function numbersOf(loader, width = 3) {
  const batches = await collect(loader, async (batch) => {
    const values = await valuesOf(batch.data.x);
    const numbers = range(batch.size, (row) =>
      values[row * width] ? (values[row * width] - 1) / width : -1,
    );
    expect(values.join()).toBe(numbers.flatMap((number) => rowOf(number, width)).join());
    return numbers;
  });
  return batches.flat();
}

/** Collects the messages of the process's warnings until the running test ends, and keeps them off the console. */
export function recordWarnings() {
  const messages = [];
  const spy = vi.spyOn(process, 'emitWarning').mockImplementation((warning) => {
    messages.push(warning.message ?? warning);
  });
  onTestFinished(() => spy.mockRestore());
  return messages;
}
