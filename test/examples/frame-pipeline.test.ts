import { readdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { from, lastValueFrom, toArray } from 'rxjs';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { play } from '../../examples/dist/frame-pipeline/frames.js';
import { saveEdges } from '../../examples/dist/frame-pipeline/pipeline.js';
import { range } from '../conformance/support/rig.ts';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';
import { scratchFolder } from '../support/scratch.ts';

const SCRIPT = new URL('../../examples/dist/frame-pipeline.js', import.meta.url);
const [WIDTH, HEIGHT] = [37, 11];

/** Red rises by 10 at column 20, and blue by 5 at row 4. */
const STEPS = Uint8Array.from(
  range(WIDTH * HEIGHT, (at) => [at % WIDTH < 20 ? 0 : 10, 99, at < 4 * WIDTH ? 0 : 5]).flat(),
);
const EDGES = Buffer.from(
  range(WIDTH * HEIGHT, (at) => [
    [19, 20].includes(at % WIDTH) ? 40 : 0,
    0,
    [3, 4].includes(Math.floor(at / WIDTH)) ? 20 : 0,
  ]).flat(),
);

test('frames are upright RGB, however the picture was saved', async () => {
  const picture = () => sharp(STEPS, { raw: { width: WIDTH, height: HEIGHT, channels: 3 } });
  const saved = [
    picture().ensureAlpha().png(),
    picture().toColourspace('rgb16').png(),
    picture().rotate(270).withMetadata({ orientation: 6 }).jpeg(),
    picture().toColourspace('b-w').png(),
    picture().toColourspace('cmyk').jpeg(),
  ];
  const pictures = await Promise.all(saved.map((file) => file.toBuffer()));
  const frames = await lastValueFrom(play(pictures, 1000).pipe(toArray()));
  expect(frames.map(({ width, height, pixels }) => [width, height, pixels.length])).toEqual(
    saved.map(() => [WIDTH, HEIGHT, STEPS.length]),
  );
  expect(frames[0].pixels).toEqual(Buffer.from(STEPS));
});

onEachDevice('the frame pipeline', ({ info, open }) => {
  test('saves the edges of the first and the newest of a burst of frames', async () => {
    const pool = (await open()).createPool();
    const dropped = [];
    const operator = await saveEdges(pool, scratchFolder(), ({ index }) => dropped.push(index));
    const burst = range(5, (index) => ({ index, width: WIDTH, height: HEIGHT, pixels: STEPS }));
    const paths = await lastValueFrom(from(burst).pipe(operator, toArray()));
    expect(paths.map((path) => basename(path))).toEqual(['edges-00000.png', 'edges-00004.png']);
    expect(dropped).toEqual([1, 2, 3]);
    expect(await sharp(paths[1]).raw().toBuffer()).toEqual(EDGES);
  });

  test('leaves a trail of the edges of the frame before, and no buffer', async () => {
    const device = await open();
    const operator = await saveEdges(device.createPool(), scratchFolder(), () => {});
    const frames = [STEPS, new Uint8Array(STEPS.length)].map((pixels, index) => ({
      index,
      width: WIDTH,
      height: HEIGHT,
      pixels,
    }));
    const paths = await lastValueFrom(from(frames).pipe(operator, toArray()));
    expect(await sharp(paths[1]).raw().toBuffer()).toEqual(EDGES.map((strength) => strength / 2));
    expect(device.stats().liveBytes).toBe(0);
  });

  test('plays its demo film from the command line', async () => {
    const out = join(scratchFolder(), 'edges');
    const { status, stdout } = await runScript(SCRIPT, {
      device: info.id,
      args: ['--out', out, '--frames', 8],
    });
    const files = await readdir(out);
    expect(status).toBe(0);
    expect(stdout).toContain(`Saved ${files.length} frames and dropped ${8 - files.length}`);
    const { isOpaque, channels } = await sharp(join(out, 'edges-00007.png')).stats();
    expect([isOpaque, channels[0].min, channels[0].max]).toEqual([true, 0, 255]);
  });

  test('names a file that is no picture', async () => {
    const out = scratchFolder();
    const file = join(out, 'notes.png');
    await writeFile(file, 'not a picture');
    const { status, stderr } = await runScript(SCRIPT, { device: info.id, args: ['--out', out, file] });
    expect([status, stderr]).toEqual([1, expect.stringContaining(`error: Cannot read ${file}:`)]);
  });
});
