// The second process: reads the producer's memory each time that the producer's event occurs.
import { once } from 'node:events';
import { openDevice } from 'gpu-streams';
import { closeImported, importMemory } from './memory.js';
import type { Handles, Report } from './messages.js';

/** Sends a message and gives the producer's next one. */
async function exchange<Reply>(message: Report | 'ready'): Promise<Reply> {
  process.send?.(message);
  const [reply] = await once(process, 'message');
  return reply;
}

await using device = await openDevice();
using stream = device.createStream();
const handles = await exchange<Handles>('ready');
using written = device.importEvent(handles.event);
const buffer = await importMemory(device, handles.memory, handles.length);
// The first read sets up staging memory; doing it now keeps that out of the first round.
await stream.read(buffer);

let round = await exchange<number | 'done'>('ready');
while (round !== 'done') {
  const reading = stream.read(buffer, { waitFor: [written] });
  const early = !written.query();
  const fresh = (await reading).filter((value) => value === round).length;
  round = await exchange<number | 'done'>({ early, fresh });
}

await closeImported(stream, buffer);
