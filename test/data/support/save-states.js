// Prints states, each with the batches that follow it, for released-states.json. Run it with the version of the
// package whose states are to be kept.
import { DataLoader, openDataset } from 'gpu-streams/data';

const LENGTH = 23;
const fields = { x: { dtype: 'u32', shape: [3] } };
const sampleOf = (index) => ({ x: [1, 2, 3].map((column) => 3 * index + column) });
const data = new Uint32Array(3 * LENGTH).map((_, i) => i + 1);
const sources = {
  'a data set': [await openDataset({ x: { data, shape: [LENGTH, 3] } }), {}],
  'get()': [{ length: LENGTH, fields, get: sampleOf }, {}],
  'an iterable': [Array.from({ length: LENGTH }, (_, index) => sampleOf(index)), { fields }],
};
const cases = [
  ['a data set', { batchSize: 4, shuffle: true, seed: 7 }],
  [
    'a data set',
    { batchSize: 3, shuffle: true, seed: 2 ** 40, lastBatch: 'pad', shard: { rank: 1, world: 2 } },
  ],
  ['a data set', { batchSize: 2, lastBatch: 'drop', shard: { rank: 2, world: 3, uneven: 'drop' } }],
  ['get()', { batchSize: 5, shuffle: true, seed: 0 }],
  ['an iterable', { batchSize: 4, shard: { rank: 1, world: 2 } }],
];

const saved = [];
for (const [kind, options] of cases) {
  const [source, needed] = sources[kind];
  const loader = new DataLoader(source, { ...needed, ...options });
  const epochs = [[], [], []];
  let state;
  for (const batches of epochs) {
    for await (const batch of loader) {
      if (state) batches.push(batch.indices.join());
      else if (batch.epoch === 1 && batch.index === 1) state = loader.state();
    }
  }
  saved.push({
    kind,
    length: LENGTH,
    options,
    state,
    epochs: epochs.slice(1).map((batches) => batches.join(' ')),
  });
}
console.log(JSON.stringify(saved));
