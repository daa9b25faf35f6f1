// Reads the shards in a folder, and then again with the last cut short by one token.
import { truncateSync } from 'node:fs';
import { DataLoader, openDataset } from 'gpu-streams/data';

const [folder, last] = process.argv.slice(2);
const dataset = await openDataset({ x: { path: `${folder}/*.bin`, dtype: 'u16', window: 2 } });
const loader = new DataLoader(dataset, { batchSize: 100, shuffle: true });
let sum = 0;
for await (const { data } of loader) for (const token of data.x) sum += token;
console.log(dataset.length, sum);

truncateSync(last, 2);
try {
  for await (const _ of loader);
} catch (error) {
  console.log(error.code, error.message);
}
