import { mkdirSync } from 'node:fs';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';
import { scratch } from './support/files.ts';

onEachDevice('loaders and writers', ({ info }) => {
  test.for(['dropped', 'terminated', 'aborted'])('that are %s leave nothing behind', async (how) => {
    const { folder, path } = scratch();
    for (const name of ['out', 'photos']) mkdirSync(path(name));
    const picture = sharp({ create: { width: 16, height: 16, channels: 3, background: 'red' } });
    for (const name of ['a.png', 'b.png']) await picture.toFile(path(`photos/${name}`));
    const script = new URL('support/drop.js', import.meta.url);
    const { stdout, stderr } = await runScript(script, {
      device: info.id,
      args: [how, folder],
      nodeArgs: ['--expose-gc'],
    });
    expect(stderr).toBe('');
    expect(JSON.parse(stdout)).toEqual({ descriptors: 0, threads: 0, files: 0, liveBytes: 0 });
  });
});
