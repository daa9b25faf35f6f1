/** @module-tag long */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cropOf } from '../../packages/pictures/dist/crop.js';
import { randomStreams } from '../../packages/support/dist/index.js';
import { pythonEnv, pythonWith } from '../support/conda.ts';
import { imagesOf, load, meanDistance, onEachPath, useOneCache } from './support/pictures.ts';

const python = pythonWith('torchvision', 'skimage');

describe.skipIf(!python)(`beside torchvision${python ? '' : ', which no Python has'}`, () => {
  let folder = '';
  const expected = (name) => new Uint8Array(readFileSync(join(folder, name)));
  useOneCache();
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'gpu-streams-'));
    execFileSync(python, [fileURLToPath(new URL('./support/reference.py', import.meta.url))], {
      cwd: folder,
      env: pythonEnv(),
    });
  }, 180_000);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  onEachPath('pictures', ({ decoder, isNvjpeg, open }) => {
    test.for([
      ['resized', { size: 224, resize: 256 }],
      ['covered', { size: 97 }],
    ])('of every kind are within 2 levels on average when %s', async ([way, options]) => {
      const images = await imagesOf(join(folder, 'pictures'), { ...options, layout: 'nhwc', decoder });
      const rows = await load(images, { device: await open(), batchSize: 64 });
      const distances = rows.map(({ path, image }) => {
        return [basename(path), meanDistance(image, expected(`${basename(path)}.${way}`))];
      });
      expect(distances).toHaveLength(40);
      expect(distances.filter(([, distance]) => !(distance < 2))).toEqual([]);
      const plain = isNvjpeg ? distances.filter(([name]) => name.startsWith('plain')).length : 0;
      expect(rows.stats.decoded.sharp).toBe(40 - plain);
    });

    test.for(['f32', 'f16', 'bf16'])('are normalised to the same bits in %s', async (dtype) => {
      const options = { size: 16, dtype, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225], decoder };
      const [{ image }] = await load(await imagesOf(join(folder, 'levels.png'), options), {
        device: await open(),
      });
      expect(new Uint8Array(image.buffer)).toEqual(expected(`levels.${dtype}`));
    });

    test('become the same grey', async () => {
      const images = await imagesOf(join(folder, 'levels.png'), { size: 16, channels: 1, decoder });
      expect((await load(images, { device: await open() }))[0].image).toEqual(expected('levels.grey'));
    });
  });

  test('random crops have the distribution of RandomResizedCrop', () => {
    const theirs = new Int32Array(expected('boxes').buffer);
    const count = theirs.length / 4;
    const randomOf = randomStreams(1n);
    const ours = Array.from({ length: count }, (_, i) => {
      const { x, y } = cropOf({ fit: 'cover', crop: 'random', width: 8, height: 8 }, 501, 333, randomOf(i));
      return [y.first, x.first, y.count, x.count];
    });
    const measures = [0, 1, 2, 3].map((i) => (box) => box[i]);
    for (const measure of [...measures, ([, , h, w]) => h * w, ([, , h, w]) => w / h]) {
      const a = ours.map(measure).sort((x, y) => x - y);
      const b = ours.map((_, i) => measure(theirs.subarray(4 * i))).sort((x, y) => x - y);
      // Each of our deciles lies within four hundredths of theirs.
      for (let rank = count / 10; rank < count; rank += count / 10) {
        expect(a[rank]).toBeGreaterThanOrEqual(b[rank - count / 25]);
        expect(a[rank]).toBeLessThanOrEqual(b[rank + count / 25]);
      }
    }
  });
});
