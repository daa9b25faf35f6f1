import { cpSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices';
import { scratchFolder } from '../support/scratch.ts';
import { fixture, reportOf } from './support';

const root = fileURLToPath(new URL('../..', import.meta.url));

onEachDevice('loaded twice', ({ info }) => {
  test.for(['its own', 'the same'])(
    'a second copy of the package, with %s addon, works in one thread',
    async (addon) => {
      const copy = scratchFolder();
      const filter = (path) => !/CMakeFiles|node_modules/.test(path.slice(root.length));
      for (const path of ['package.json', 'packages/core', 'packages/native', 'packages/support']) {
        cpSync(join(root, path), join(copy, path), { recursive: true, filter });
      }
      const linked = addon === 'the same' ? ['packages/native/build', 'packages/native/prebuilds'] : [];
      for (const path of ['node_modules', ...linked]) {
        rmSync(join(copy, path), { recursive: true, force: true });
        symlinkSync(join(root, path), join(copy, path));
      }
      const entry = pathToFileURL(join(copy, 'packages/core/dist/index.js')).href;

      expect(await reportOf(fixture('two-copies'), { device: info.id, args: [entry] })).toEqual({
        distinct: true,
        together: [100, 200],
        mixed: expect.stringMatching(/^TypeError/),
        alone: 300,
      });
    },
  );
});
