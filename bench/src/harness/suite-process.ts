// The program in which one suite runs. Arguments: the suite's URL, and the settings as JSON.
import { openDevice } from 'gpu-streams';
import { Bench, type Settings, type Suite } from './bench.js';
import { type Entry, messageOf } from './results.js';

const [url = '', json = ''] = process.argv.slice(2);
const settings: Settings = JSON.parse(json);

let lastSent: Promise<unknown> = Promise.resolve();
function report(entry: Entry): void {
  lastSent = new Promise((resolve) => process.send?.(entry, resolve));
}

try {
  const suite: Suite = (await import(url)).default;
  const device = await openDevice(settings.device);
  await suite.run(new Bench(device, settings, report));
  await device.close();
} catch (error) {
  console.error(error);
  report({ kind: 'failed', text: messageOf(error) });
}
await lastSent;
process.exit();
