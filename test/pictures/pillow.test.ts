/** @module-tag long */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { pythonEnv, pythonWith } from '../support/conda.ts';
import { imagesOf, load, meanDistance, onEachPath, useOneCache } from './support/pictures.ts';

const python = pythonWith('PIL', 'torchvision');

describe.skipIf(!python)(`beside Pillow${python ? '' : ', which no Python has'}`, () => {
  let folder = '';
  useOneCache();
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'gpu-streams-'));
    const script = fileURLToPath(new URL('./support/pillow.py', import.meta.url));
    execFileSync(python, [script], { cwd: folder, env: pythonEnv() });
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  onEachPath('awkward pictures', ({ decoder, open }) => {
    test.for(['fill-bilinear', 'fill-bicubic', 'contain-bilinear', 'contain-bicubic'])(
      'are alike with %s',
      async (way) => {
        const [fit, filter] = way.split('-');
        const background = fit === 'contain' ? [114, 0, 255] : undefined;
        const images = await imagesOf(join(folder, 'pictures'), {
          size: [22, 52],
          fit,
          filter,
          background,
          layout: 'nhwc',
          decoder,
        });
        const distances = (await load(images, { device: await open() })).map(({ path, image }) => [
          basename(path),
          meanDistance(image, readFileSync(join(folder, `${basename(path)}.${way}`))),
        ]);
        expect(distances).toHaveLength(36);
        expect(distances.filter(([, distance]) => !(distance < 0.6))).toEqual([]);
      },
    );
  });

  test('what has no levels or is cut short is refused with the cause', async () => {
    const images = await imagesOf(join(folder, 'refused'));
    const causes = [];
    await load(images, { onError: ({ message }) => causes.push(message.split('/').at(-1)) });
    expect(causes).toEqual(
      [
        /F.tif.*floats/,
        /I.tif.*signed/,
        /LAB.tif.*Lab/,
        /bmp.*cut short/,
        /ppm.*cut short/,
        /four-bands/,
        /no-unit/,
      ].map((cause) => expect.stringMatching(cause)),
    );
  });
});
