import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import sharp from 'sharp';
import { expect } from 'vitest';
import { range } from '../../conformance/support/rig.ts';
import { pythonWith } from '../../support/conda.ts';
import { asRank, test, workplace } from './support.ts';

const LINE = 'copy_rgb photos --out out.npy --batch-size 2 --std 1';
const NAMES = range(9, (i) => `${i} ${['a', 'line\nbreak', '"quote\\', 'ñ猫'][i % 4]}.png`);
const colourOf = (i) => [20 * i, 255 - i, 7];

function picture(i) {
  const [r, g, b] = colourOf(i);
  return sharp({ create: { width: 16 + i, height: 12, channels: 3, background: { r, g, b } } })
    .png()
    .toBuffer();
}

async function withPhotos(broken = []) {
  const w = workplace();
  mkdirSync(w.at('photos'));
  for (const [i, name] of NAMES.entries())
    writeFileSync(w.at(`photos/${name}`), broken.includes(i) ? 'no picture' : await picture(i));
  return w;
}

/** Checks that the result has the pictures of these numbers, row for row with their paths. */
function expectPictures(w, numbers, normalise = (x) => x) {
  expect(w.json('out.paths.json').map((path) => basename(path))).toEqual(numbers.map((i) => NAMES[i]));
  const pixels = (value, channel) => range(64, () => expect.closeTo(normalise(value / 255, channel), 3));
  const values = numbers.flatMap((i) => colourOf(i).flatMap(pixels));
  expect(w.load()).toEqual({ dtype: 'f32', shape: [numbers.length, 3, 8, 8], values });
}

test("a folder's pictures get the model's size, and are normalised", async () => {
  const w = await withPhotos();
  await w.infer(`${LINE} --mean 0.1,0.2,0.3 --std 0.5`);
  expectPictures(w, range(9), (x, channel) => (x - [0.1, 0.2, 0.3][channel]) / 0.5);
  expect(w.results()).toEqual(['out.npy', 'out.paths.json']);
});

test('the model tells the layout, the dtype and the channels, and a free size needs --size', {
  tags: 'long',
}, async () => {
  const w = await withPhotos();
  expect(await w.refusal('copy_rgb_bytes photos --out out.npy')).toMatch(/\[any, any, 3\].*--size/);
  await w.infer('copy_rgb_bytes photos --out out.npy --size 1x2');
  const values = range(18, (i) => colourOf(i >> 1)).flat();
  expect(w.load()).toEqual({ dtype: 'u8', shape: [9, 1, 2, 3], values });
  await w.infer('copy_grey photos/*.png --out grey.npy --std 1');
  expect(w.load('grey.npy').shape).toEqual([9, 1, 2, 3]);
  expect(await w.refusal('copy_fives photos --out flat.npy')).toMatch(/not the shape of a picture/);
});

test('a broken picture stops the run, and --skip-errors goes on without it', async () => {
  // Pictures 4 and 5 are a whole batch, and so is 8, the last.
  const w = await withPhotos([3, 4, 5, 8]);
  expect(await w.refusal(LINE)).toContain(NAMES[3]);
  expect(w.results()).not.toContain('out.npy');
  const { result } = await w.infer(`${LINE} --skip-errors`);
  expect(result.skipped).toEqual({ count: 4, file: w.at('out.skipped.json') });
  expectPictures(w, [0, 1, 2, 6, 7]);
  expect(w.json('out.skipped.json')).toEqual(
    [3, 4, 5, 8].map((index) => ({
      index,
      path: `photos/${NAMES[index]}`,
      error: expect.stringMatching(/./),
    })),
  );
});

test('ranks and resuming give the same bytes when pictures are skipped', { tags: 'long' }, async () => {
  const w = await withPhotos([0, 2, 3]);
  const line = `${LINE} --skip-errors --force`;
  const contents = () => w.results().map((name) => readFileSync(w.at(name)));
  await w.infer(line);
  const expected = contents();
  await w.infer(line, asRank(1, 4));
  await w.run(line, { INTERRUPT: 'SIGINT run 3' });
  await Promise.all(range(2, (rank) => w.infer(line, asRank(rank, 2))));
  expect(contents()).toEqual(expected);
});

test('JPEGs of every decoder keep their order, and their bytes after a kill and over two ranks', {
  tags: 'long',
}, async () => {
  const w = workplace();
  mkdirSync(w.at('photos'));
  const levelOf = (i) => 12 + 4 * i;
  for (const i of range(60)) {
    // On CUDA, the small ones go to the hybrid back end and the progressive ones to sharp.
    const [width, height] = i % 4 === 1 ? [14, 12] : [200 + 3 * i, 160];
    const pixels = Uint8Array.from(range(3 * width * height, (at) => levelOf(i) + (at % 11) - 5));
    await sharp(pixels, { raw: { width, height, channels: 3 } })
      .jpeg({ progressive: i % 5 === 2 })
      .toFile(w.at(`photos/${100 + i}.jpg`));
  }
  const line = 'copy_rgb_bytes photos --size 8 --batch-size 3 --out';
  await w.infer(`${line} unbroken.npy`);
  const { values } = w.load('unbroken.npy');
  for (const i of range(60)) {
    const sum = values.slice(192 * i, 192 * (i + 1)).reduce((a, b) => a + b);
    expect(Math.abs(sum / 192 - levelOf(i))).toBeLessThan(2);
  }

  expect(await w.run(`${line} out.npy`, { INTERRUPT: 'SIGKILL run 15' })).toMatchObject({
    signal: 'SIGKILL',
  });
  const reports = await Promise.all(range(2, (rank) => w.infer(`${line} out.npy`, asRank(rank, 2))));
  expect(reports[0].resumed + reports[1].resumed).toBeGreaterThan(0);
  expect(readFileSync(w.at('out.npy'))).toEqual(readFileSync(w.at('unbroken.npy')));
});

test('a picture that was rewritten after it was run is noticed', { tags: 'long' }, async () => {
  const w = await withPhotos([1]);
  await w.infer(`${LINE} --skip-errors`, asRank(0, 2));
  writeFileSync(w.at(`photos/${NAMES[1]}`), await picture(1));
  expect(await w.refusal(`${LINE} --skip-errors`)).toMatch(/1 line break\.png has changed since it was run/);
  await w.infer(`${LINE} --force`);
  expectPictures(w, range(9));
});

test('a picture that was replaced by an older file is noticed, also by the rank that makes the files', {
  tags: 'long',
}, async () => {
  const w = await withPhotos();
  writeFileSync(w.at('other.png'), await picture(5));
  await w.infer(LINE, asRank(0, 2));
  renameSync(w.at('other.png'), w.at(`photos/${NAMES[0]}`));
  expect(await w.refusal(LINE, asRank(1, 2))).toMatch(/0 a\.png has changed since it was run/);
});

test('every picture under a folder is taken, once the normalisation is stated', async () => {
  const w = await withPhotos();
  mkdirSync(w.at('photos/more'));
  renameSync(w.at(`photos/${NAMES[0]}`), w.at(`photos/more/${NAMES[0]}`));
  writeFileSync(w.at('photos/metadata.csv'), 'a\n1\n');
  expect(await w.refusal('copy_rgb photos --out out.npy')).toMatch(/normalisation.*--mean 0 --std 1/);
  await w.infer(LINE);
  expectPictures(w, range(9));
});

test('constants feed a mask of pixels and settings, --fit pads, and a long name gets its file', async () => {
  const w = await withPhotos();
  const line =
    'with_settings photos --out out.npy --size 24x16 --fit contain --filter bicubic --std 1 --const pixel_mask=1';
  expect(await w.refusal(line)).toMatch(/Nothing feeds the model's input scales.*--const scales=/);
  await w.infer(`${line} --const scales=1,2,1/2`);
  expect(w.load(`out.${'猫'.repeat(30)}.npy`).values).toEqual(range(9, () => 24 * 16));
  // The first picture is 16 by 12, and so fills half.
  expect(w.load('out.scaled.npy').values.slice(0, 3)).toEqual(
    [0, 1, 7 / 255 / 4].map((value) => expect.closeTo(value, 4)),
  );
});

test('a folder of nothing but broken pictures is an error', async () => {
  const w = await withPhotos(range(9));
  expect(await w.refusal(`${LINE} --skip-errors`)).toMatch(/Every picture is broken/);
  expect(w.results()).toEqual([]);
});

test('tar shards give the same rows as their folder', async () => {
  const w = await withPhotos();
  const pack = (shard, names) =>
    execFileSync('tar', ['-cf', shard, '-C', 'photos', '--no-unquote', ...names], { cwd: w.folder });
  pack('0.tar', NAMES.slice(0, 4));
  pack('1.tar', NAMES.slice(4));
  await w.infer('copy_rgb {0..1}.tar --out out.npy --std 1');
  expectPictures(w, range(9));
  expect(w.json('out.sources.json').files).toEqual([
    { path: '0.tar', rows: 4 },
    { path: '1.tar', rows: 5 },
  ]);
  rmSync(w.at('photos'), { recursive: true });
  await w.infer('copy_rgb . --out out.npy --std 1 --force');
  expectPictures(w, range(9));
});

test("a table's column of bytes is decoded, as Hugging Face stores pictures", { tags: 'long' }, async ({
  skip,
}) => {
  const python = pythonWith('pyarrow');
  skip(!python, 'needs pyarrow');
  const w = await withPhotos();
  const script = `
import pathlib, pyarrow, pyarrow.parquet
files = sorted(pathlib.Path('photos').iterdir())
images = [{'bytes': file.read_bytes(), 'path': file.name} for file in files]
pyarrow.parquet.write_table(pyarrow.table({'photo': images, 'label': range(9)}), 't.parquet')`;
  execFileSync(python, ['-c', script], { cwd: w.folder });
  for (const feed of ['', ' --feed photo --force']) {
    await w.infer(`copy_rgb t.parquet --std 1 --out out.npy${feed}`);
    expectPictures(w, range(9));
  }
});
