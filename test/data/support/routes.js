// Prints the route that a loader over a file has settled on after one batch, and after each of two whole epochs.
// The second argument, if there is one, is the memory that the machine seems to have free.
import { once } from 'node:events';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { openDevice } from 'gpu-streams';
import { DataLoader, openDataset } from 'gpu-streams/data';

const [path, free] = process.argv.slice(2);
if (free) os.freemem = () => Number(free);
syncBuiltinESMExports();

const device = await openDevice();
const dataset = await openDataset({ x: { path, dtype: 'u8', window: 8192, offset: 0 } });
const loader = new DataLoader(dataset, { device, batchSize: 10, shuffle: true, prefetch: 1 });
for (const batches of [1, loader.length, loader.length]) {
  for await (const { index } of loader) if (index + 1 === batches) break;
  await once(process, 'beforeExit');
  console.log(loader.stats().route);
}
