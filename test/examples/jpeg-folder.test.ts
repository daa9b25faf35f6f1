import { mkdirSync } from 'node:fs';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { scratch } from '../data/support/files.ts';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';

const EXAMPLE = new URL('../../examples/dist/jpeg-folder.js', import.meta.url);

onEachDevice('the JPEG folder example', ({ info }) => {
  test('normalises colour, grey and CMYK pictures, and skips a broken one', async () => {
    const { folder, path, write } = scratch();
    const picture = (background) => sharp({ create: { width: 40, height: 24, channels: 3, background } });
    mkdirSync(path('sub'));
    await picture('#ff8000').jpeg().toFile(path('a.jpg'));
    await picture('#000').toColourspace('b-w').jpeg().toFile(path('c.JPEG'));
    await picture('#fff').toColourspace('cmyk').jpeg().toFile(path('sub/d.jpg'));
    write('b.jpg', 'not a picture');
    write('notes.txt', '');

    const args = [folder, '--size', 16, '--batch-size', 3];
    const { status, stdout, stderr } = await runScript(EXAMPLE, { args, device: info.id });
    expect([status, stderr]).toEqual([0, expect.stringContaining('Skipping "b.jpg"')]);
    const means = [...stdout.matchAll(/^"(.*)" (.*)$/gm)].map(([, name, values]) => [
      name,
      values.split(' ').map(Number),
    ]);
    const near = (...values) => values.map((value) => expect.closeTo(value, 1));
    expect(Object.fromEntries(means)).toEqual({
      'a.jpg': near(1, 0, -1),
      'c.JPEG': near(-1, -1, -1),
      'sub/d.jpg': near(1, 1, 1),
    });
    expect(stdout).toContain('Loaded 3 pictures and skipped 1');
  });
});
