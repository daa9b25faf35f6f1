import { rmSync, truncateSync } from 'node:fs';
import { basename, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addon, JpegKind } from '../../packages/native/dist/index.js';
import {
  folderOf,
  imagesOf,
  jpeg,
  load,
  meanDistance,
  onEachPath,
  useOneCache,
  waves,
} from './support/pictures.ts';

useOneCache();

const whole = await jpeg(1, 400, 300);
const png = await waves(2).png().toBuffer();
const progressive = await waves(3).jpeg({ progressive: true }).toBuffer();
const END = Buffer.of(0xff, 0xd9);
const half = (bytes) => bytes.subarray(0, bytes.length >> 1);
const edited = (edit) => {
  const copy = Buffer.from(whole);
  edit(copy, copy.indexOf(Buffer.of(0xff, 0xc0)));
  return copy;
};

const BROKEN = {
  'empty.jpg': ['', 'it is empty'],
  'page.jpg': ['<html><svg width="9" height="9"></svg></html>', 'it is not a JPEG, PNG'],
  'drawing.jpg': ['<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>', 'it is not a JPEG, PNG'],
  'header.jpg': [whole.subarray(0, 150), ''],
  'cut.jpg': [half(whole), 'it is cut short'],
  'cut and closed.jpg': [Buffer.concat([half(whole), END]), 'it is cut short'],
  'hole.jpg': [edited((bytes) => bytes.fill(0, 4096, 8192)), /cut short|damaged/],
  'marker.jpg': [edited((bytes) => bytes.set([0xff, 0xc4], 9000)), /cut short|damaged/],
  'cut progressive.jpg': [half(progressive), /premature end/i],
  'cut.png': [half(png), ''],
  'huge.jpg': [
    edited((bytes, frame) => bytes.fill(0xf0, frame + 5, frame + 9)),
    /134217728 pixels|cut short/,
  ],
  'gone.jpg': [whole, 'ENOENT'],
  'vast.jpg': ['', 'the limit is 1073741824'],
};

/** The broken pictures, each after a whole one. */
async function mixedFolder() {
  const files = Object.entries(BROKEN).flatMap(([name, [bytes]], i) => [
    [`${10 + i}/0.jpg`, jpeg(i)],
    [`${10 + i}/${name}`, bytes],
  ]);
  const root = await folderOf(Object.fromEntries(files));
  truncateSync(join(root, '22/vast.jpg'), 2 ** 31);
  return root;
}

onEachPath('a broken picture', ({ decoder, open }) => {
  test('is named, and skipping it leaves its batch as it would be without', async () => {
    const root = await mixedFolder();
    const images = await imagesOf(root, { decoder });
    rmSync(join(root, '21/gone.jpg'));
    const device = await open();
    const errors = {};
    const paths = await images.paths();
    const onError = (error, index) => {
      expect(error).toMatchObject({ code: 'BAD_DATA', sampleIndex: index });
      expect(error.message).toContain(paths[index]);
      errors[basename(paths[index])] = error.message;
    };
    const rows = await load(images, { device, onError });
    expect(Object.keys(errors).sort()).toEqual(Object.keys(BROKEN).sort());
    for (const [name, [, reason]] of Object.entries(BROKEN)) expect(errors[name]).toMatch(reason);
    expect(rows.stats.skipped).toBe(13);

    const alone = await load(images.select(rows.map(({ index }) => index)), { device });
    const content = ({ image, label, path }) => ({ image, label, path });
    expect(rows.map(content)).toEqual(alone.map(content));
    const padded = await load(images, { device, onError: 'skip', lastBatch: 'pad' });
    expect(padded.filter(({ index }) => index >= 0).map(content)).toEqual(alone.map(content));
    expect(padded.filter(({ image }) => Math.max(...image) === 0)).toHaveLength(32 - 13);
  });

  test('ends the loop at its batch by default', async () => {
    const root = await folderOf({ '1.jpg': whole, '2.jpg': half(whole), '3.jpg': whole });
    await expect(load(await imagesOf(root, { decoder }), { device: await open() })).rejects.toMatchObject({
      code: 'BAD_DATA',
      sampleIndex: 1,
      message: `Cannot decode '${root}/2.jpg': it is cut short`,
    });
  });

  test('is one past maxPixels too', async () => {
    const root = await folderOf({
      '1.jpg': whole,
      '2.jpg': jpeg(1, 401, 300),
      '3.png': waves(1, 401, 300).png().toBuffer(),
    });
    const messages = [];
    const onError = ({ message }) => messages.push(message);
    const rows = await load(await imagesOf(root, { decoder, maxPixels: 120_000 }), {
      device: await open(),
      onError,
    });
    expect(rows).toHaveLength(1);
    expect(messages).toEqual(Array(2).fill(expect.stringContaining('more than 120000 pixels')));
  });

  test('is not one with harmless extras', async () => {
    const frame = whole.indexOf(Buffer.of(0xff, 0xc0));
    const root = await folderOf({
      '1.jpg': whole,
      '2 with a trailer.jpg': Buffer.concat([whole, png]),
      '3 with padding.jpg': Buffer.concat([whole.subarray(0, -2), Buffer.alloc(700), END]),
      '4 with bytes between segments.jpg': Buffer.concat([
        whole.subarray(0, frame),
        Buffer.of(0, 0),
        whole.subarray(frame),
      ]),
    });
    const [first, ...others] = await load(await imagesOf(root, { decoder }), { device: await open() });
    expect(others).toHaveLength(3);
    for (const { image } of others) expect(meanDistance(image, first.image)).toBeLessThan(2);
  });

  // Some damage leaves a valid stream of other pixels, so these may be decoded. They must harm nothing else.
  test('never spoils its neighbours, whatever the damage', async () => {
    const damage = fc.tuple(
      fc.oneof(fc.nat(700), fc.nat(whole.length - 1)),
      fc.nat(255),
      fc.oneof(fc.constant(0), fc.nat(9000)),
    );
    const files = fc.sample(damage, { numRuns: 60, seed: 1 }).map(([at, value, lost]) => {
      return Buffer.concat([whole.subarray(0, at), Buffer.of(value), whole.subarray(at + 1 + lost)]);
    });
    files.push(edited((bytes, frame) => bytes.writeUInt16BE(3000, frame + 5)));
    const entries = files.flatMap((bytes, i) => [
      [`${100 + i} damaged.jpg`, bytes],
      [`${100 + i} whole.jpg`, whole],
    ]);
    const images = await imagesOf(await folderOf(Object.fromEntries(entries)), { decoder });
    const rows = await load(images, { device: await open(), onError: 'skip', batchSize: 32 });
    const sound = rows.filter(({ path }) => path.endsWith('whole.jpg'));
    expect(sound.map(({ image }) => image)).toEqual(Array(61).fill(sound[0].image));
  });
});

const kindOf = (bytes) => addon().surveyPicture(bytes)[0];

test('the survey takes whole JPEGs of any size and quality as plain', async () => {
  const shapes = fc.record({
    width: fc.integer({ min: 1, max: 300 }),
    height: fc.integer({ min: 1, max: 300 }),
    quality: fc.integer({ min: 30, max: 100 }),
    chromaSubsampling: fc.constantFrom('4:2:0', '4:4:4'),
    optimiseCoding: fc.boolean(),
  });
  const property = fc.asyncProperty(shapes, async ({ width, height, ...options }) => {
    const survey = addon().surveyPicture(await waves(1, width, height).jpeg(options).toBuffer());
    expect([...survey.subarray(0, 4)]).toEqual([JpegKind.plain, width, height, 1]);
  });
  await fc.assert(property, { numRuns: 40, seed: 1 });
});

test('the survey notices every cut, and nearly every one that was closed again', () => {
  const cuts = Array.from({ length: 2000 }, (_, i) =>
    whole.subarray(0, Math.floor((i * whole.length) / 2000)),
  );
  expect(cuts.filter((bytes) => kindOf(bytes) === JpegKind.plain)).toEqual([]);
  expect(cuts.filter((bytes) => kindOf(Buffer.concat([bytes, END])) === JpegKind.plain).length).toBeLessThan(
    20,
  );
});

test('the survey stays within any bytes', () => {
  const edits = fc.array(fc.tuple(fc.nat(700), fc.nat(255)), { maxLength: 6 });
  const property = fc.property(edits, fc.nat(3000), (changes, length) => {
    const bytes = Uint8Array.from(whole.subarray(0, length));
    for (const [at, value] of changes) bytes[at] = value;
    expect(Object.values(JpegKind)).toContain(kindOf(bytes));
  });
  fc.assert(property, { numRuns: 3000, seed: 1 });
});
