// Loaders whose order has changed since version 2 of the state, for released-view-states.json. To print that, run this
// file with the package at commit d46a4e7.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bucketByLength, concat, DataLoader, mix, openDataset, openTable } from 'gpu-streams/data';

/** By name, a function that makes a loader. Each has one field, `x`. */
export async function viewCases(folder) {
  const numbers = (length, from = 0) => Uint32Array.from({ length }, (_, i) => from + i + 1);
  const texts = (name, from) => {
    const lines = Array.from(numbers(20, from), (id) => JSON.stringify({ x: Array(1 + (id % 5)).fill(id) }));
    writeFileSync(join(folder, name), lines.join('\n'));
    return openTable(join(folder, name));
  };
  writeFileSync(join(folder, 'tokens'), numbers(120));
  const windows = await openDataset({
    x: { path: join(folder, 'tokens'), dtype: 'u32', window: 4, stride: 2, offset: 0 },
  });
  const [a, b] = [
    await openDataset({ x: { data: numbers(12) } }),
    await openDataset({ x: { data: numbers(12, 100) } }),
  ];
  const [docs, code] = [await texts('docs.jsonl', 0), await texts('code.jsonl', 100)];
  const mixOf = (first, second) =>
    mix(
      [
        { dataset: first, weight: 3 },
        { dataset: second, weight: 1 },
      ],
      { seed: 2 },
    );
  const shuffled = { batchSize: 4, shuffle: true, seed: 3 };
  const buckets = (source, more) => ({
    batchSampler: bucketByLength(source, 'x', { maxTokens: 12, ...more }),
  });
  const [training] = windows.split([0.7, 0.3], { seed: 1 });
  const mixedTexts = mixOf(docs, code);
  const cases = {
    'a mix': [mixOf(a, b), shuffled],
    'a mapped mix': [mixOf(a, b).map((sample) => sample), shuffled],
    'a split of a mix': [mixOf(a, b).split([0.75, 0.25])[0], shuffled],
    'a mix in a concat': [concat([concat([a, mixOf(a, b)]), b]), shuffled],
    'a packed mix': [mixedTexts.pack('x', { length: 3 }), shuffled],
    'a split of windows': [training, shuffled],
    'a mix of splits of windows': [mixOf(training, windows), shuffled],
    'a selection from such a split': [training.select([9, 1, 4, 4, 7, 0, 2, 20, 3, 5, 6, 8]), shuffled],
    'a short rank': [windows, { ...shuffled, shard: { rank: 3, world: 4 } }],
    'buckets and a seed of the loader': [docs, { ...buckets(docs), seed: 5 }],
    'buckets of a mix, with both seeds': [mixedTexts, { ...buckets(mixedTexts, { seed: 4 }), seed: 5 }],
  };
  return Object.fromEntries(
    Object.entries(cases).map(([name, [source, options]]) => [
      name,
      (more) => new DataLoader(source, { ...options, ...more }),
    ]),
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const folder = mkdtempSync(join(tmpdir(), 'states-'));
  const saved = [];
  for (const [name, create] of Object.entries(await viewCases(folder))) {
    const loader = create();
    const rest = [];
    let state;
    for await (const _ of loader);
    for await (const { data } of loader) {
      if (state) rest.push(data.x.join());
      state ??= loader.state();
    }
    saved.push({ name, state, rest: rest.join(' ') });
  }
  rmSync(folder, { recursive: true });
  console.log(JSON.stringify(saved));
}
