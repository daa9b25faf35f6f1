// Usage: node --expose-gc drop.js HOW FOLDER. Leaves loaders and writers unclosed, and prints what is left of them.
import { readdirSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { openDevice } from 'gpu-streams';
import { createNpyWriter, DataLoader, openDataset, openImages, saveTensors } from 'gpu-streams/data';

const [how, folder] = process.argv.slice(2);
const [out, photos, module] = ['out', 'photos', 'map.mjs'].map((name) => join(folder, name));
const { signal } = new AbortController();

/** The descriptors of files, memory files and sockets. */
const descriptors = () =>
  readdirSync('/proc/self/fd').filter((fd) => {
    try {
      return fd > 2 && /^(\/(?!dev|proc)|socket)/.test(readlinkSync(`/proc/self/fd/${fd}`));
    } catch {
      return false;
    }
  }).length;
const threads = () => process.report.getReport().workers.length;

async function begin(device) {
  const dataset = await openDataset({ x: { data: new Float32Array(64) } });
  const sources = [dataset, dataset.map(module), await openImages(photos, { size: 8 })];
  for (const source of sources) {
    const loader = new DataLoader(source, {
      device,
      batchSize: 1,
      signal,
      transform: () => void loader.epoch,
    });
    await loader[Symbol.asyncIterator]().next();
  }
  const writer = await createNpyWriter(join(out, 'x.npy'), { dtype: 'u8', shape: [2] });
  await writer.write([0], Uint8Array.of(1));
  return writer;
}

const ways = {
  dropped: (device) => begin(device).then(() => {}),
  async terminated() {
    const worker = new Worker(new URL(import.meta.url), { argv: [how, folder] });
    await new Promise((resolve, reject) => worker.on('message', resolve).on('error', reject));
    await worker.terminate();
  },
  /** Each loader is aborted a little later in the start of its threads. */
  async aborted() {
    const mapped = (await openDataset({ x: { data: new Float32Array(64) } })).map(module);
    for (let wait = 20; wait < 200; wait += 9) {
      const loader = new DataLoader(mapped, { batchSize: 8, signal: AbortSignal.timeout(wait) });
      await loader[Symbol.asyncIterator]()
        .next()
        .catch(() => {});
      await loader.close();
    }
  },
};

const device = await openDevice();
if (isMainThread) {
  writeFileSync(module, 'export default (sample) => sample');
  const before = descriptors();
  await ways[how](device);
  const left = () => ({
    descriptors: descriptors() - before,
    threads: threads(),
    files: readdirSync(out).length,
    liveBytes: device.stats().liveBytes,
  });
  for (let tries = 0; tries < 200 && Object.values(left()).some((count) => count > 0); tries++) {
    globalThis.gc();
    await sleep(50);
  }
  console.log(JSON.stringify(left()));
} else {
  globalThis.writer = await begin(device);
  void saveTensors(join(out, 'x.safetensors'), { x: new Uint8Array(2 ** 29) });
  await sleep(20);
  parentPort.postMessage('begun');
  await sleep(60_000);
}
