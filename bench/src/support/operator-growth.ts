// A worker that compares memory after a tenth of the items with that at the last, while the run is still going.
import { ok } from 'node:assert';
import { getHeapStatistics } from 'node:v8';
import { parentPort, workerData } from 'node:worker_threads';
import { openDevice } from 'gpu-streams';
import { driveChecked, driversOf } from './operator-drivers.js';

/** What the worker is told. `name` is a key of `driversOf`. */
export interface GrowthTask {
  deviceId: string;
  name: string;
  count: number;
  commandEvery: number;
}

/** In bytes. */
export type Growth = Record<'heap' | 'device', number>;

const { deviceId, name, count, commandEvery }: GrowthTask = workerData;
await using device = await openDevice(deviceId);
await using pool = device.createPool();
const driver = driversOf(pool)[name];
ok(driver);

function sample(): Growth {
  ok(globalThis.gc, 'needs --expose-gc');
  globalThis.gc();
  const { liveBytes, cachedBytes } = device.stats();
  return { heap: getHeapStatistics().used_heap_size, device: liveBytes + cachedBytes };
}

let early = sample();
let late = early;
await driveChecked(driver.drive, count, (item, stream) => {
  using buffer = device.alloc('u32', 256);
  if (item % commandEvery === 0) stream.fill(buffer, item);
  if (item === count / 10) early = sample();
  if (item === count - 1) late = sample();
  return item;
});
parentPort?.postMessage({ heap: late.heap - early.heap, device: late.device - early.device });
