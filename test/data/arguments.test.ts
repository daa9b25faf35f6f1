import { DataLoader, openDataset } from 'gpu-streams/data';
import { expect, test } from 'vitest';
import { FIELDS, numbered } from './support/loading.ts';

const data = new Uint8Array(6);

test.for([
  ['x.npy', TypeError, /fields/],
  [{}, TypeError, /fields/],
  [{ x: 5 }, TypeError, /x to be a path/],
  [{ x: data }, TypeError, /\{ data, shape \}/],
  [{ x: [] }, RangeError, /empty/],
  [{ x: { data: [1] } }, TypeError, /x.data/],
  [{ x: { data, shape: [4] } }, RangeError, /6 values/],
  [{ x: { data, dtype: 'f32' } }, TypeError, /x.dtype/],
  [{ x: { path: 'a', tensr: 'b' } }, TypeError, /'tensr'/],
  [{ x: { path: 'a', window: 2 } }, TypeError, /x.dtype/],
  [{ x: { path: 'a', dtype: 'u8', window: -1 } }, RangeError, /x.window/],
  [{ x: { path: 'a', dtype: 'u8', window: 2 ** 60 } }, RangeError, /x.window/],
  [{ x: { path: 'a', dtype: 'u8', window: 2, stride: 0.5 } }, RangeError, /x.stride/],
])('openDataset refuses %o', async ([fields, type, message]) => {
  await expect(openDataset(fields)).rejects.toThrow(type);
  await expect(openDataset(fields)).rejects.toThrow(message);
});

test.for([
  [{ batchSize: undefined }, TypeError, /batchSize/],
  [{ batchSize: 0 }, RangeError, /batchSize/],
  [{ batchSize: 1.5 }, RangeError, /batchSize/],
  [{ seed: -1 }, RangeError, /seed/],
  [{ prefetch: Infinity }, RangeError, /prefetch/],
  [{ gatherThreads: 0 }, RangeError, /gatherThreads/],
  [{ shuffle: 'yes' }, TypeError, /shuffle/],
  [{ lastBatch: 'wrap' }, TypeError, /'keep', 'drop', 'pad'/],
  [{ dropLast: true }, TypeError, /'dropLast'.*lastBatch/],
  [{ device: 'cuda:0' }, TypeError, /a Device/],
  [{ signal: {} }, TypeError, /AbortSignal/],
  [{ transform: 1 }, TypeError, /function/],
  [{ cache: 'device' }, TypeError, /needs a device/],
  [{ collate() {} }, TypeError, /'collate' in the options for a data set/],
  [{ shard: { rank: 2, world: 2 } }, RangeError, /shard.rank/],
  [{ shard: { rank: 0, world: 2 }, shuffle: true }, TypeError, /needs a seed/],
])('a loader refuses %o', async ([options, type, message]) => {
  const dataset = await numbered(1);
  const create = () => new DataLoader(dataset, { batchSize: 1, ...options });
  expect(create).toThrow(type);
  expect(create).toThrow(message);
});

test.for([
  [Promise.resolve(), {}, /awaited openDataset/],
  [[], {}, /fields/],
  [[], { fields: { x: { dtype: 'float32', shape: [] } } }, /fields.x.dtype/],
  [[], { fields: FIELDS, shuffle: true }, /cannot be shuffled/],
  [[], { fields: FIELDS, cache: 'pinned' }, /Only a data set/],
  [{ fields: FIELDS, get() {} }, {}, /source.length/],
  [{ length: 1, fields: FIELDS, get() {} }, { batchSampler: () => [] }, /does not go with batchSize/],
])('a loader refuses the source %o with %o', ([source, options, message]) => {
  expect(() => new DataLoader(source, { batchSize: 1, ...options })).toThrow(message);
});
