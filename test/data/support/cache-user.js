// Opens one entry and prints what happens. The mode says how its build goes, or that it keeps the entry open.
import { appendFileSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openCached } from '../../../packages/data/dist/storage/cache/cache.js';
import { Storage } from '../../../packages/data/dist/storage/storage.js';

const [key, mode, log] = process.argv.slice(2);
const storage = new Storage();
const text = await openCached({
  operation: 'test',
  key,
  files: [],
  storage,
  async build(folder) {
    if (log) appendFileSync(log, 'built\n');
    await writeFile(join(folder, 'data'), 'half');
    console.log('building');
    await sleep(mode === 'hang' ? 60_000 : 300);
    await writeFile(join(folder, 'data'), `made by ${process.pid}`);
  },
  open: (folder) => readFile(join(folder, 'data'), 'utf8'),
});
console.log(`opened: ${text}`);
if (mode === 'hold') await sleep(60_000, storage);
