import { DataLoader, openDataset } from 'gpu-streams/data';

const dataset = await openDataset({ x: { data: new Uint8Array(50) } });
const loader = new DataLoader(dataset, {
  batchSize: 7,
  shuffle: true,
  seed: 3,
  prefetch: Number(process.argv[2]),
});
const epochs = [[], [], []];
for (const order of epochs) for await (const batch of loader) order.push(...batch.indices);
console.log(JSON.stringify(epochs));
