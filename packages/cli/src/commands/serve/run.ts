import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { type Device, listDevices, openDevice } from 'gpu-streams';
import { findTask } from 'gpu-streams/tasks';
import { Parts } from '#support';
import { loadTask } from '../../load-task.js';
import { whileOpening } from '../../progress.js';
import type { ServeOptions } from './options.js';
import { createServer, isLoopback } from './server.js';

/** Serves a model until Ctrl-C or SIGTERM, and then answers the requests in hand. It throws if a device is lost. */
export async function runServe(model: string, options: ServeOptions): Promise<void> {
  const { host, port, apiKey, allowAnyone } = options;
  if (apiKey === '') throw new Error('The API key is empty');
  const isLocal =
    host !== '' && (await lookup(host, { all: true })).every(({ address }) => isLoopback(address));
  if (!isLocal && !apiKey && !allowAnyone)
    throw new Error(`Others can reach ${host}. Give --api-key, or --allow-anyone to serve them all`);

  await using parts = new Parts();
  const devices: Device[] = [];
  for (const id of options.device ?? (await everyGpu())) devices.push(parts.own(await openDevice(id)));
  const task = await whileOpening(false, async (onProgress) => {
    const kind = options.task ?? (await findTask(model, { revision: options.revision, onProgress }));
    return parts.own(await loadTask(kind, devices, model, options, { onProgress }));
  });
  const app = await createServer(task, { ...options, checksHost: isLocal && !apiKey && !allowAnyone });

  const stopped = Promise.race(['SIGINT', 'SIGTERM'].map((name) => once(process, name)));
  console.log(
    `Serving ${model} on ${devices.map(({ info }) => info.id).join(', ')} at ${await app.listen({ host, port })}`,
  );
  const lost = await Promise.race([stopped.then(() => undefined), ...devices.map((device) => device.lost)]);
  const deadline = setTimeout(() => app.server.closeAllConnections(), lost ? 1000 : 1000 * options.drain);
  await app.close();
  clearTimeout(deadline);
  if (lost) throw lost;
}

/** Undefined leaves the choice to `openDevice`. A GPU that both back ends list counts once. */
async function everyGpu(): Promise<(string | undefined)[]> {
  const gpus = process.env.GPU_STREAMS_DEVICE
    ? []
    : (await listDevices()).filter(({ backend }) => backend === 'cuda');
  return gpus.length > 0 ? gpus.map(({ id }) => id) : [undefined];
}
