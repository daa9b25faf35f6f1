// Queues many runs of the model `mixed`, and ends as its first argument says.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { openDevice } from 'gpu-streams';
import { loadModel } from 'gpu-streams/models';

const [how, path, options] = process.argv.slice(2);

async function queueRuns() {
  const device = await openDevice();
  const model = await loadModel(device, path, JSON.parse(options));
  const inputs = [device.alloc('f32', [8, 4]), device.alloc('i64', [8, 3]), device.alloc('u8', 8)];
  for (const input of inputs) device.defaultStream.fill(input, 0);
  const streams = [device.createStream(), device.createStream()];
  const runs = Array.from({ length: 200 }, (_, run) => model.run(streams[run % 2], inputs));
  await runs[0];
  return device;
}

if (!isMainThread) {
  await queueRuns();
  parentPort.postMessage('queued');
  setInterval(() => {}, 1000);
} else {
  if (how === 'terminate') {
    for (const _ of [1, 2]) {
      const worker = new Worker(new URL(import.meta.url), { argv: process.argv.slice(2) });
      await once(worker, 'message');
      await worker.terminate();
    }
  } else {
    const device = await queueRuns();
    if (how === 'collect') {
      globalThis.gc();
      await device.synchronize();
      // A PyTorch model's folder goes when it is freed.
      do await sleep(10, globalThis.gc());
      while (readdirSync(tmpdir()).some((name) => name.startsWith('gpu-streams-model')));
    }
  }
  console.log('ended');
  if (how === 'exit') process.exit(0);
}
