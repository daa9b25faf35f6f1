// Loads a model, and prints each set of cores that a thread of the process may use.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { openDevice } from 'gpu-streams';
import { loadModel } from 'gpu-streams/models';

const device = await openDevice();
await loadModel(device, process.argv[2], { provider: 'cpu' });
await sleep(200); // Each of the runtime's threads pins itself as it starts.
const coresOf = (thread) =>
  /Cpus_allowed_list:\s*(.*)/.exec(readFileSync(`/proc/self/task/${thread}/status`, 'utf8'))[1];
console.log([...new Set(readdirSync('/proc/self/task').map(coresOf))].join(' '));
await device.close();
