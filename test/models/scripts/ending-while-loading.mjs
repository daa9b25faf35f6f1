// Exits, or terminates a worker, as soon as a package has begun to be unpacked.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { openDevice } from 'gpu-streams';
import { loadModel } from 'gpu-streams/models';

const [how, path, options] = process.argv.slice(2);
const unpacked = () =>
  readdirSync(tmpdir(), { recursive: true }).filter((name) => name.startsWith('gpu-streams-model'));

function stopOnceUnpacking() {
  if (unpacked().length < 2) return setImmediate(stopOnceUnpacking);
  if (isMainThread) process.exit(0);
  parentPort.postMessage('unpacking');
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

if (isMainThread && how === 'terminate') {
  const worker = new Worker(new URL(import.meta.url), { argv: process.argv.slice(2) });
  await once(worker, 'message');
  await worker.terminate();
  process.exitCode = unpacked().length;
} else {
  const device = await openDevice();
  stopOnceUnpacking();
  await loadModel(device, path, JSON.parse(options));
  throw new Error('It has loaded');
}
