import { createImageDecoder } from 'gpu-streams/pictures';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { addon } from '../../packages/native/dist/index.js';
import { cuda, devices, openForTest } from '../support/devices.ts';
import { hold } from '../support/kernels.ts';
import {
  folderOf,
  imagesOf,
  jpeg,
  lackOfNvjpeg,
  load,
  meanDistance,
  useOneCache,
  waves,
} from './support/pictures.ts';

useOneCache();
const FORM = { size: 24, dtype: 'u8' };
const photo = await jpeg(1, 400, 300);
const frameOf = async (picture) => {
  const { data, info } = await picture.raw().toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height, channels: info.channels };
};

async function setUp(info, options) {
  const device = await openForTest(info);
  const decoder = await createImageDecoder(device, { ...FORM, ...options });
  onTestFinished(() => decoder.close());
  const stream = device.createStream();
  /** A run's result, with each picture's values. */
  async function run(pictures, runOptions = undefined) {
    const { image, ...rest } = await decoder.run(stream, await Promise.all(pictures), runOptions);
    using batch = image;
    return {
      ...rest,
      rows: await Promise.all(pictures.map((_, row) => stream.read(batch.rows(row, row + 1)))),
    };
  }
  return { device, decoder, stream, run };
}

const paths = [
  ...devices.map((info) => [info, 'sharp']),
  ...(lackOfNvjpeg
    ? []
    : [
        [cuda, 'auto'],
        [cuda, 'hybrid'],
      ]),
];

describe.for(paths.map(([info, choice]) => [info.id, choice, info]))(
  'the decoder on %s (%s)',
  ([, choice, info]) => {
    const open = (options = {}) => setUp(info, { decoder: choice, ...options });

    test("gives the loader's pixels for files and frames, and zeros for what is broken", async () => {
      const { run } = await open();
      const png = await waves(2).png().toBuffer();
      const [ofPhoto, ofPng] = await load(await imagesOf(await folderOf({ '1.jpg': photo, '2.png': png })));
      const frames = [frameOf(waves(2)), frameOf(waves(2).ensureAlpha(0.5))];
      const { rows, errors, placements } = await run([
        photo.subarray(0, 9000),
        photo,
        png,
        ...frames,
        new Uint8Array(0),
        photo,
      ]);
      const blank = { image: new Uint8Array(3 * 24 * 24) };
      const expected = [blank, ofPhoto, ofPng, ofPng, ofPng, blank, ofPhoto];
      for (const [row, { image }] of expected.entries())
        expect(meanDistance(rows[row], image), `row ${row}`).toBeLessThan(1);
      expect([rows[0], rows[5]]).toEqual([blank.image, blank.image]);
      expect(errors.map((error) => error && `${error.code} ${error.message}`)).toEqual([
        'BAD_DATA Cannot decode picture 0: it is cut short',
        ...Array(4),
        'BAD_DATA Cannot decode picture 5: it is empty',
        undefined,
      ]);
      expect(placements.map((placement) => placement?.width)).toEqual([
        undefined,
        400,
        256,
        256,
        256,
        undefined,
        400,
      ]);
      expect((await run([])).rows).toEqual([]);
    });

    test('takes a grey frame, and refuses one past maxPixels alone', async () => {
      const { run } = await open({ maxPixels: 100 });
      const grey = (width) => ({
        data: new Uint8ClampedArray(10 * width).fill(77),
        width,
        height: 10,
        channels: 1,
      });
      const { rows, errors } = await run([grey(10), grey(11)]);
      expect([new Set(rows[0]), errors[0], errors[1].message]).toEqual([
        new Set([77]),
        undefined,
        expect.stringContaining('maxPixels'),
      ]);
    });

    test.for([
      {},
      { resize: 80 },
      { fit: 'fill' },
      { fit: 'contain', background: 9 },
      { crop: 'random', flip: true },
    ])('with %j maps each pixel back to where it came from', async (options) => {
      const { run } = await open({ size: [48, 64], layout: 'nhwc', ...options });
      // Red is x and green is y, once the picture has been turned upright.
      const [width, height] = [200, 250];
      const data = Uint8Array.from(
        { length: 3 * width * height },
        (_, i) => [Math.floor(i / 3) % width, i / 3 / width, 99][i % 3],
      );
      const { default: sharp } = await import('sharp');
      const stored = sharp(data, { raw: { width, height, channels: 3 } })
        .rotate(270)
        .withMetadata({ orientation: 6 });
      const file = await stored.jpeg({ quality: 100, chromaSubsampling: '4:4:4' }).toBuffer();
      const { rows, placements } = await run([file, file, { data, width, height, channels: 3 }], { seed: 3 });
      for (const [row, { scaleX, scaleY, offsetX, offsetY, ...size }] of placements.entries()) {
        expect(size).toEqual({ width, height });
        for (const [column, line] of [
          [4, 5],
          [20, 40],
          [45, 8],
        ]) {
          const [x, y] = [offsetX + scaleX * (column + 0.5), offsetY + scaleY * (line + 0.5)];
          const expected = x < 0 ? [9, 9, 9] : [x - 0.5, y - 0.5, 99];
          expect(
            meanDistance(rows[row].subarray(3 * (64 * line + column)).subarray(0, 3), expected),
          ).toBeLessThan(1.5);
        }
      }
      expect((await run([file, file], { seed: 3 })).placements).toEqual(placements.slice(0, 2));
    });

    test('keeps overlapping runs apart, and closing waits for them and frees its memory', async () => {
      const { device, decoder, stream, run } = await open();
      const pictures = await Promise.all([
        jpeg(1),
        jpeg(2, 90, 70),
        waves(3).webp().toBuffer(),
        frameOf(waves(4)),
      ]);
      const { rows } = await run(pictures);
      const runs = Array.from({ length: 24 }, (_, i) =>
        decoder.run(stream, [pictures[i % 4], pictures[(i + 1) % 4]]),
      );
      await decoder.close();
      for (const [i, { image }] of (await Promise.all(runs)).entries()) {
        expect(meanDistance(await stream.read(image), [...rows[i % 4], ...rows[(i + 1) % 4]])).toBeLessThan(
          0.1,
        );
        image.close();
      }
      await device.synchronize();
      expect(device.stats().liveBytes).toBe(0);
      await expect(decoder.run(stream, [photo])).rejects.toMatchObject({ code: 'CLOSED' });
    });

    test("fills a buffer in the stream's order, and writes nothing after an abort", async () => {
      const { device, decoder, stream, run } = await open();
      const into = device.alloc('u8', [1, ...decoder.shape]);
      const gate = hold(stream);
      stream.fill(into, 5);
      const running = decoder.run(stream, [photo], { into });
      gate.release();
      expect((await running).image).toBe(into);
      expect(await stream.read(into)).toEqual((await run([photo])).rows[0]);

      const controller = new AbortController();
      const aborted = [into, undefined].map((target) =>
        decoder.run(stream, [photo], { into: target, signal: controller.signal }),
      );
      controller.abort(new Error('enough'));
      stream.fill(into, 5);
      for (const each of aborted) await expect(each).rejects.toThrow('enough');
      await decoder.close();
      expect(new Set(await stream.read(into))).toEqual(new Set([5]));
      into.close();
      await device.synchronize();
      expect(device.stats().liveBytes).toBe(0);
    });

    test('takes a picture that is larger than those of its warm-up', async () => {
      const { run } = await open();
      const sized = (width) => waves(1, 40, 30).resize(width).jpeg().toBuffer();
      const { rows, placements } = await run([sized(400), sized(7000)]);
      expect([placements[1].height, meanDistance(rows[0], rows[1]) < 2]).toEqual([5250, true]);
    });
  },
);

test('bad arguments are refused with their names', async () => {
  const { device, decoder, stream } = await setUp(devices[0], { decoder: 'sharp' });
  const frame = { data: new Uint8Array(12), width: 2, height: 2, channels: 3 };
  for (const [attempt, words] of [
    [() => createImageDecoder(undefined, FORM), 'a Device'],
    [() => createImageDecoder(device), 'size'],
    [() => createImageDecoder(device, { ...FORM, classes: [] }), "'classes'"],
    [() => createImageDecoder(device, { ...FORM, background: 1 }), "fit: 'contain'"],
    [
      () => createImageDecoder(device, { ...FORM, fit: 'contain', background: 0.5 }),
      'an integer from 0 to 255',
    ],
    [() => createImageDecoder(device, { ...FORM, fit: 'fill', resize: 30 }), "fit: 'cover'"],
    [() => decoder.run(stream, photo), 'an array'],
    [() => decoder.run(stream, ['cat.jpg']), 'pictures[0]'],
    [() => decoder.run(stream, [{ path: 'cat.jpg' }]), 'pictures[0]'],
    [() => decoder.run(stream, [photo, { ...frame, channels: 4 }]), 'the length of pictures[1].data'],
    [() => decoder.run(stream, [photo], { into: device.alloc('u8', 3) }), 'the shape of into'],
    [() => imagesOf([photo]), /^Expected each of source.* bytes that are none.*createImageDecoder.{0,40}$/],
  ])
    await expect(attempt()).rejects.toThrow(words);
});

test(`a failure of nvJPEG itself is no picture's fault${lackOfNvjpeg ? `, but ${lackOfNvjpeg}` : ''}`, async ({
  skip,
}) => {
  skip(Boolean(lackOfNvjpeg));
  const { run } = await setUp(cuda, {});
  const calls = vi.spyOn(addon(), 'decodeJpegs').mockResolvedValue(6);
  onTestFinished(() => calls.mockRestore());
  await expect(run([photo, photo])).rejects.toMatchObject({
    code: 'DRIVER',
    message: expect.stringContaining('status 6'),
  });
  calls.mockRestore();
  expect((await run([photo])).errors).toEqual([undefined]);
});
