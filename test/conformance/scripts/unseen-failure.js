// Has a command fail, and ends in the way that its argument names.
import { isMainThread, Worker } from 'node:worker_threads';
import { openDevice } from 'gpu-streams';

const [ending] = process.argv.slice(2);

if (ending === 'fails in a worker' && isMainThread) {
  new Worker(new URL(import.meta.url));
} else {
  const device = await openDevice();
  device.defaultStream.addCallback(() => Promise.reject(new Error('nobody looked')));
  await device.synchronize();
  if (ending === 'synchronizes') await device.defaultStream.synchronize().catch(() => {});
  if (ending?.startsWith('exits')) process.exit(ending === 'exits' ? 0 : 3);
}
