// A user's program, which each installed copy must type-check and run.
import { openDevice } from 'gpu-streams';
import { DataLoader, openDataset } from 'gpu-streams/data';
import { mergeMapGpu } from 'gpu-streams/rx';
import { from, lastValueFrom, toArray } from 'rxjs';

await using device = await openDevice();
await using pool = device.createPool({ streams: 2 });

const filled = from([7]).pipe(
  mergeMapGpu(pool, (value, stream) => {
    using x = device.alloc('u32', 2);
    stream.fill(x, value);
    return stream.read(x);
  }),
  toArray(),
);
const arrays: Uint32Array[] = await lastValueFrom(filled);

const dataset = await openDataset({ x: { data: new Uint8Array([1, 2, 3, 4]), shape: [4] } });
await using loader = new DataLoader(dataset, { device, batchSize: 2 });
const batches = [];
for await (const batch of loader) batches.push([...(await device.defaultStream.read(batch.data.x))]);

console.log(JSON.stringify({ rx: arrays.map((array) => [...array]), data: batches }));

// Each of these errors shows that an entry's types resolved to more than `any`.
export function misuse() {
  // @ts-expect-error
  device.alloc('f128', 1);
  // @ts-expect-error
  mergeMapGpu('pool', () => {});
  // @ts-expect-error
  new DataLoader(dataset, { batchSize: 'two' });
}
