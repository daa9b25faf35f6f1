// Leaves a loader with worker threads open.
import { DataLoader, openDataset } from 'gpu-streams/data';

const dataset = await openDataset({ x: { data: new Uint32Array(30) } });
const mapped = dataset.map(new URL('./augment.js', import.meta.url));
const loader = new DataLoader(mapped, { batchSize: 4 });
for await (const _ of loader);
for await (const _ of loader) break;
console.log(loader.stats().samples);
