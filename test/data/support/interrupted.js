// Ends in the way that the first argument names, with gathers and copies under way on the route in AWAITED_ROUTE.
import { once } from 'node:events';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { openDevice } from 'gpu-streams';
import { DataLoader, openDataset } from 'gpu-streams/data';

const way = isMainThread ? process.argv[2] : 'be terminated';

async function load(onBatch) {
  const device = await openDevice();
  const dataset = await openDataset({ x: { data: new Uint8Array(2 ** 25), shape: [2 ** 10, 2 ** 15] } });
  const loader = new DataLoader(dataset, { device, batchSize: 64, shuffle: true, gatherThreads: 3 });
  while (loader.stats().route !== (process.env.AWAITED_ROUTE ?? 'staged')) for await (const _ of loader);
  const loop = loader[Symbol.asyncIterator]();
  await loop.next();
  await loop.next();
  await onBatch(device, loop);
}

const ways = {
  abandon: () => load(() => {}),
  exit: () => load(() => process.exit(0)),
  'close the device': () =>
    load(async (device, loop) => {
      await device.close();
      try {
        for await (const _ of loop);
      } catch (error) {
        console.log(error.code);
      }
    }),
  async 'terminate workers'() {
    for (let round = 0; round < 4; round++) {
      const worker = new Worker(new URL(import.meta.url));
      await once(worker, 'message');
      await worker.terminate();
    }
  },
  'be terminated': () =>
    load(async (_, loop) => {
      for await (const _ of loop) parentPort.postMessage('loading');
    }),
  'get a SIGBUS': () => load(() => process.kill(process.pid, 'SIGBUS')),
};
await ways[way]();
