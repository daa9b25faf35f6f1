import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { DataLoader, openImages } from 'gpu-streams/data';
import { expect, test } from 'vitest';
import { BYTES, STRING, tableOf } from '../data/support/lists.ts';
import { collect, loaderOf } from '../data/support/loading.ts';
import { testKernels } from '../support/kernels.ts';
import { scratchFolder } from '../support/scratch.ts';
import {
  folderOf,
  imagesOf,
  jpeg,
  load,
  meanDistance,
  numbered,
  onEachPath,
  rowsOf,
  useOneCache,
  waves,
} from './support/pictures.ts';

useOneCache();

const FILES = numbered(20);
const RANDOM = { crop: 'random', flip: true };
const byIndex = (rows) => rows.toSorted((a, b) => a.index - b.index).map(({ image }) => image);

function expectAlike(images, reference) {
  expect(images).toHaveLength(reference.length);
  for (const [i, image] of images.entries()) expect(meanDistance(image, reference[i])).toBeLessThan(2);
}

onEachPath('a loader of pictures', ({ decoder, isNvjpeg, open }) => {
  test('gives each picture with its label and path', async () => {
    const root = await folderOf(FILES);
    const images = await imagesOf(root, { size: [20, 30], decoder });
    const rows = await load(images, { device: await open(), shuffle: true, seed: 1 });
    expect(images.classes).toEqual(['a', 'b']);
    expect(images.fields).toEqual({
      image: { dtype: 'u8', shape: [3, 20, 30] },
      label: { dtype: 'i32', shape: [] },
    });
    expect(rows.map(({ index }) => index)).not.toEqual([...rows.keys()]);
    for (const { index, label, path } of rows)
      expect([label, path]).toEqual([index < 10 ? 0 : 1, join(root, Object.keys(FILES)[index])]);
    expectAlike(byIndex(rows), byIndex(await load(await imagesOf(root, { size: [20, 30] }))));
    expect(rows.stats.decoded.sharp).toBe(isNvjpeg ? 4 : 20);
  });

  test('crops by the seed, the epoch and the index alone', async () => {
    const root = await folderOf(FILES);
    const device = await open();
    const images = await imagesOf(root, { ...RANDOM, decoder });
    const loader = loaderOf(images, { device, batchSize: 8, seed: 5 });
    const [first, second] = [byIndex(await rowsOf(loader)), byIndex(await rowsOf(loader))];
    expect(byIndex(await load(images, { device, seed: 5, batchSize: 3, shuffle: true }))).toEqual(first);
    expectAlike(first, byIndex(await load(await imagesOf(root, RANDOM), { seed: 5 })));
    for (const other of [second, byIndex(await load(images, { device, seed: 6 }))])
      expect(other.filter((image, i) => meanDistance(image, first[i]) > 2).length).toBeGreaterThan(17);
  });

  test('mirrors about half of the pictures, and changes nothing else', async () => {
    const root = await folderOf(FILES);
    const options = { device: await open() };
    const plain = byIndex(await load(await imagesOf(root, { decoder }), options));
    const flipped = byIndex(await load(await imagesOf(root, { decoder, flip: true }), options));
    const mirrored = (image) => image.map((_, i) => image[i - (i % 24) + 23 - (i % 24)]);
    const kinds = flipped.map((image, i) =>
      [plain[i], mirrored(plain[i])].findIndex((other) => meanDistance(image, other) < 0.01),
    );
    expect(new Set(kinds)).toEqual(new Set([0, 1]));
  });

  test('lays the same values out in both orders, and scales floats to 1', async () => {
    const root = await folderOf({ 'a.jpg': jpeg(1) });
    const device = await open();
    const one = async (options) => (await load(await imagesOf(root, { decoder, ...options }), { device }))[0];
    const { image: planes, label } = await one({});
    const { image: pixels } = await one({ layout: 'nhwc', dtype: 'f32' });
    expect(label).toBeUndefined();
    expect(pixels).toEqual(pixels.map((_, i) => planes[(i % 3) * 576 + Math.floor(i / 3)] / 255));
  });

  test('resumes, shards and pads as any loader does', { tags: 'long' }, async () => {
    const images = await imagesOf(await folderOf(FILES), { ...RANDOM, decoder });
    const options = { device: await open(), batchSize: 4, shuffle: true, seed: 2, lastBatch: 'pad' };
    const whole = await load(images, options);

    const stopped = loaderOf(images, options);
    for await (const { index } of stopped) if (index === 1) break;
    const resumed = loaderOf(images, options);
    resumed.restore(JSON.parse(JSON.stringify(stopped.state())));
    expect(await rowsOf(resumed)).toEqual(whole.slice(8));

    const shards = [];
    for (const rank of [0, 1, 2])
      shards.push(...(await load(images, { ...options, shard: { rank, world: 3 } })));
    const padding = shards.filter(({ index }) => index === -1);
    expect(byIndex(shards.filter(({ index }) => index >= 0))).toEqual(byIndex(whole));
    expect(padding.map(({ image, label }) => [Math.max(...image), label])).toEqual(Array(4).fill([0, 0]));
  });

  test('keeps step with other ranks when it has no pictures', async () => {
    const images = await imagesOf(await folderOf({ 'a.jpg': jpeg(1) }), { decoder });
    const loader = loaderOf(images, { device: await open(), batchSize: 2, shard: { rank: 1, world: 2 } });
    expect(await collect(loader, ({ validSize, extra }) => [validSize, extra.path])).toEqual([[0, []]]);
  });

  test('gives the same from a folder, a tar shard and a table', async () => {
    const root = await folderOf(FILES);
    const names = Object.keys(FILES);
    const shard = join(scratchFolder(), 'pictures.tar');
    execFileSync('tar', ['-cf', shard, '-C', root, ...names]);
    const table = await tableOf({
      'image.bytes': [BYTES, await Promise.all(Object.values(FILES))],
      'image.path': [STRING, names],
      label: [{ dtype: 'i64', shape: [] }, BigInt64Array.from(names, (_, i) => (i < 10 ? 0n : 1n))],
    });
    const options = { device: await open(), shuffle: true, seed: 3 };
    const from = async (source, prefix) => {
      const rows = await load(await imagesOf(source, { ...RANDOM, decoder }), options);
      return rows.map((row) => ({ ...row, path: row.path.slice(prefix.length) }));
    };
    const ofFolder = await from(root, `${root}/`);
    expect(await from(shard, `${shard}/`)).toEqual(ofFolder);
    expect(await from(table, '')).toEqual(ofFolder);
  });

  test('takes a batch whose pixels are past what is decoded at once', async () => {
    const large = await waves(1, 40, 30).resize(1600, 1200).jpeg().toBuffer();
    const root = await folderOf(Object.fromEntries([1, 2, 3, 4, 5, 6].map((i) => [`${i}.jpg`, large])));
    const rows = await load(await imagesOf(root, { decoder }), {
      device: await open({ memoryLimit: 2 ** 26 }),
    });
    expectAlike(byIndex(rows), Array(6).fill((await load(await imagesOf(join(root, '1.jpg'))))[0].image));
  });

  test.runIf(isNvjpeg)('shows its decoding in a trace', async () => {
    const device = await open();
    const tracer = device.startTrace();
    await load(await imagesOf(await folderOf(FILES), { decoder }), { device });
    const names = (await tracer.stop()).spans.map(({ name }) => name);
    expect(names).toContainEqual(expect.stringContaining('decode JPEGs'));
    expect(names.filter((name) => name === 'resize_pictures')).toHaveLength(3);
  });

  test.runIf(isNvjpeg)('repeats its epochs exactly, with both back ends at work beside kernels', async () => {
    const device = await open();
    const { busy } = await testKernels(device);
    const sizes = [100, 200, 150, 260, 340];
    const files = sizes.map((side, i) => [`${i}.jpg`, jpeg(i, side + 7, side)]);
    const five = await imagesOf(await folderOf(Object.fromEntries(files)), { decoder });
    const images = five.select(Array.from({ length: 3000 }, (_, i) => i % 5));
    const transform = () => void busy(device.defaultStream, 2);
    const epoch = () => load(images, { device, batchSize: 300, shuffle: true, seed: 1, transform });
    const [first, second] = [await epoch(), await epoch()];
    const reference = byIndex(await load(five, { device }));
    expect(first.findIndex(({ image }, i) => Buffer.compare(image, second[i].image))).toBe(-1);
    expect(first.findIndex(({ image, index }) => meanDistance(image, reference[index % 5]) > 0.2)).toBe(-1);
    expect(first.stats.decoded.hybrid).toBeGreaterThanOrEqual(1200);
  });

  test('takes turns with another open loader, runs beside it, and outlives it', {
    tags: 'long',
  }, async () => {
    const device = await open();
    const files = [200, 100, 340, 260].map((side, i) => [`${i}.jpg`, jpeg(i, side + 7, side)]);
    const four = await imagesOf(await folderOf(Object.fromEntries(files)), { decoder });
    const reference = byIndex(await load(four, { device }));
    const [training, validation] = [2, 4].map((kinds) => {
      const images = four.select(Array.from({ length: 64 }, (_, i) => i % kinds));
      const loader = loaderOf(images, { device, batchSize: 64 / kinds, shuffle: true, concurrency: 2 });
      const epoch = async () => {
        const rows = await rowsOf(loader);
        expect(rows).toHaveLength(64);
        expect(
          rows.filter(({ image, index }) => meanDistance(image, reference[index % kinds]) > 0.2),
        ).toEqual([]);
      };
      return { loader, epoch };
    });
    for (const { epoch } of [training, validation, training, validation]) await epoch();
    await Promise.all([training.epoch(), validation.epoch()]);
    await Promise.all([training.loader.close(), validation.epoch()]);
    const [, again] = await Promise.all([validation.loader.close(), load(four, { device })]);
    expect(byIndex(again)).toEqual(reference);
  });

  test('gives all memory back when its loops are left early', async () => {
    const device = await open();
    const loader = loaderOf(await imagesOf(await folderOf(FILES), { decoder }), { device, batchSize: 2 });
    for (let epoch = 0; epoch < 5; epoch++) for await (const { index } of loader) if (index === epoch) break;
    expect(await rowsOf(loader)).toHaveLength(20);
    await loader.close();
    await device?.synchronize();
    expect(device?.stats().liveBytes ?? 0).toBe(0);
  });

  test('ends with CLOSED when its pictures or its device are closed', async () => {
    const device = await open();
    const root = await folderOf(FILES);
    for (const closesDevice of device ? [false, true] : [false]) {
      const images = await imagesOf(root, { decoder });
      const loop = collect(loaderOf(images, { device, batchSize: 1 }), () =>
        (closesDevice ? device : images).close(),
      );
      await expect(loop).rejects.toMatchObject({ code: 'CLOSED' });
    }
  });
});

test('views have their own paths, and can be given other options', async () => {
  const images = await imagesOf(await folderOf(FILES), RANDOM);
  const paths = await images.paths();
  const [training, validation] = images.split([0.8, 0.2], { seed: 1 });
  const centred = await imagesOf(validation, { size: 8 });
  expect([...(await training.paths()), ...(await centred.paths())].sort()).toEqual(paths);
  expect(await images.select([7, 3]).paths([1])).toEqual([paths[3]]);
  expect((await load(centred)).map(({ path }) => path)).toEqual(await validation.paths());
  await centred.close();
  expect(inspect(centred)).toBe(
    'Dataset <4 samples in 2 classes of image: u8[3, 8, 8], label: i32[], closed>',
  );
  expect(await load(validation)).toHaveLength(4);
  const state = loaderOf(training, { batchSize: 2 }).state();
  expect(() => loaderOf(images, { batchSize: 2 }).restore(state)).toThrow(RangeError);
});

test('the crops of a seed never change', async () => {
  const ramp = Uint8Array.from({ length: 3 * 256 * 256 }, (_, i) => [(i / 3) % 256, i / 3 / 256, 0][i % 3]);
  const { default: sharp } = await import('sharp');
  const png = sharp(ramp, { raw: { width: 256, height: 256, channels: 3 } }).png();
  const images = await imagesOf(await folderOf({ 'a.png': png.toBuffer() }), { ...RANDOM, size: 2 });
  const rows = await load(images.select([0, 0, 0]), { seed: 1 });
  expect(rows.map(({ image }) => [image[0], image[1], image[4], image[6]].join())).toMatchInlineSnapshot(`
    [
      "142,181,139,175",
      "98,70,61,98",
      "163,71,79,181",
    ]
  `);
});

test.for([
  [{ size: undefined }, TypeError, 'size'],
  [{ size: [1, 2, 3] }, TypeError, '[height, width]'],
  [{ size: 10_000 }, RangeError, 'from 1 to 8192'],
  [{ size: 224, resize: 200 }, RangeError, 'resize'],
  [{ crop: 'random', resize: 256 }, TypeError, "only with crop: 'center'"],
  [{ crop: 'centre' }, TypeError, "'center'"],
  [{ dtype: 'u8', mean: 0.5 }, TypeError, 'need a dtype'],
  [{ mean: [123.7, 116.3, 103.5] }, RangeError, 'values from 0 to 1'],
  [{ std: 0 }, RangeError, 'std'],
  [{ std: [1, 1] }, TypeError, 'an array of 3'],
  [{ mean: Number.NaN }, RangeError, 'mean'],
  [{ flipped: true }, TypeError, "Unexpected 'flipped'"],
  [{ column: 'image' }, TypeError, 'only for a table'],
])('%j is refused before any file is looked at', async ([options, type, words]) => {
  const error = await openImages('no such folder', { size: 8, ...options }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(type);
  expect(error.message).toContain(words);
});

test('a table says which of its fields to use, or the error lists them', async () => {
  const pictures = [await jpeg(1), new Uint8Array(3)];
  const table = await tableOf({
    front: [BYTES, pictures],
    back: [BYTES, pictures.toReversed()],
    kind: [{ dtype: 'u8', shape: [] }, Uint8Array.of(7, 9)],
    name: [STRING, ['a', 'b']],
  });
  await expect(imagesOf(table)).rejects.toThrow(/the option column, but the data set has front: .*back: /);
  await expect(imagesOf(table, { column: 'name' })).rejects.toThrow("bytes named 'name'");
  await expect(imagesOf(table, { column: 'back', labelColumn: 'front' })).rejects.toThrow(
    'one integer or text a row',
  );
  const images = await imagesOf(table, { column: 'back', labelColumn: 'kind' });
  expect([...(await load(images, { onError: 'skip' }))]).toMatchObject([{ index: 1, label: 9, path: '' }]);
  await expect(load(images)).rejects.toThrow('Cannot decode the picture of sample 0: it is not a JPEG');
});

test('what does not suit pictures is refused', async () => {
  const root = await folderOf({ 'a.jpg': jpeg(1) });
  const images = await imagesOf(root);
  expect(() => new DataLoader(images, { batchSize: 1, collate: () => ({}) })).toThrow("Unexpected 'collate'");
  await expect(load(await imagesOf(root, { decoder: 'hardware' }))).rejects.toMatchObject({
    code: 'UNSUPPORTED',
    message: "decoder: 'hardware' needs a CUDA device",
  });
});
