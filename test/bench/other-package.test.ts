import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';

test('another copy of the package stands in for this one, in workers too', () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'package.json'), '{ "name": "gpu-streams", "exports": "./other.mjs" }');
  writeFileSync(join(folder, 'other.mjs'), "console.log('the other copy');");
  const script = join(scratchFolder(), 'suite.mjs');
  writeFileSync(
    script,
    `import 'gpu-streams';
     import { isMainThread, Worker } from 'node:worker_threads';
     if (isMainThread) new Worker(new URL(import.meta.url));`,
  );
  const redirect = new URL('../../bench/dist/harness/other-package.js', import.meta.url);
  redirect.searchParams.set('folder', folder);
  const printed = execFileSync(process.execPath, [`--import=${redirect}`, script], { encoding: 'utf8' });
  expect(printed).toBe('the other copy\n'.repeat(2));
});
