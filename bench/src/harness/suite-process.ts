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

/** Another copy of the package may lack an entry point or a name that the suite imports. */
async function importSuite(): Promise<Suite | undefined> {
  try {
    return (await import(url)).default;
  } catch (error) {
    const isMissing =
      error instanceof SyntaxError ||
      (error as NodeJS.ErrnoException).code === 'ERR_PACKAGE_PATH_NOT_EXPORTED';
    if (!settings.package || !isMissing) throw error;
    report({ kind: 'absent', text: `This suite: ${messageOf(error)}` });
    return undefined;
  }
}

try {
  const suite = await importSuite();
  const device = await openDevice(settings.device);
  await suite?.run(new Bench(device, settings, report));
  await device.close();
} catch (error) {
  console.error(error);
  report({ kind: 'failed', text: messageOf(error) });
}
await lastSent;
process.exit();
