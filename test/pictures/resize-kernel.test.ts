import fc from 'fast-check';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { addon } from '../../packages/native/dist/index.js';
import { cropOf } from '../../packages/pictures/dist/crop.js';
import { formOf } from '../../packages/pictures/dist/form.js';
import { groupsOf } from '../../packages/pictures/dist/grouping.js';
import { blankJpeg } from '../../packages/pictures/dist/nvjpeg/blank-jpeg.js';
import { recipeOf } from '../../packages/pictures/dist/options.js';
import { loadResize } from '../../packages/pictures/dist/resize-kernel.js';
import { randomStreams } from '../../packages/support/dist/index.js';
import { onEachDevice } from '../support/devices.ts';

const side = fc.integer({ min: 1, max: 70 });
const cases = fc.record({
  width: side,
  height: side,
  orientation: fc.integer({ min: 1, max: 8 }),
  geometry: fc.constantFrom({}, { crop: 'random' }, { fit: 'fill' }, { fit: 'contain', background: 114 }),
  options: fc.record({
    size: fc.tuple(side, side),
    filter: fc.constantFrom('bilinear', 'bicubic'),
    flip: fc.boolean(),
    channels: fc.constantFrom(1, 3),
    layout: fc.constantFrom('nchw', 'nhwc'),
    dtype: fc.constantFrom('u8', 'f16', 'f32'),
  }),
});

onEachDevice('the resize kernel', ({ open }) => {
  test("gives the host's result for a picture that is stored in any orientation", async () => {
    const device = await open();
    const resize = await loadResize(device);
    const stream = device.defaultStream;
    const property = fc.asyncProperty(cases, async ({ width, height, orientation, geometry, options }) => {
      const recipe = recipeOf({ ...options, ...geometry });
      const form = formOf(recipe);
      const stored = Uint8Array.from(
        { length: 3 * width * height },
        (_, i) => Math.imul(i, 2654435761) >>> 24,
      );
      const raw = { width, height, channels: 3 };
      const png = await sharp(stored, { raw }).withMetadata({ orientation }).png().toBuffer();
      const upright = sharp(png, { autoOrient: true, ignoreIcc: true }).raw();
      const { data, info } = await upright.toBuffer({ resolveWithObject: true });
      const length = recipe.width * recipe.height * recipe.channels;
      const expected = new form.levels.constructor(length);
      const { x, y } = cropOf(recipe, info.width, info.height, randomStreams(1n)(width));
      addon().resamplePicture({ data, ...info }, x, y, form, new Uint8Array(expected.buffer));

      using buffer = stream.upload(new form.levels.constructor(2 * length), { dtype: recipe.dtype });
      using pixels = stream.upload(Uint8Array.of(9, ...stored));
      const item = { row: 1, index: width };
      resize(stream, pixels, [{ item, start: 1, ...raw, orientation }], {
        recipe,
        key: 1n,
        target: { buffer },
      });
      const values = await stream.read(buffer);
      const levelOf = (value) => form.levels.indexOf(value);
      expect(item.decoded).toEqual({ width: info.width, height: info.height });
      expect(values.subarray(0, length).some(Boolean)).toBe(false);
      expect(
        expected.findIndex((value, i) => Math.abs(levelOf(value) - levelOf(values[length + i])) > 1),
      ).toBe(-1);
    });
    await fc.assert(property, { numRuns: 120, seed: 1 });
  });
});

test('groups keep their order and their limit, and an even list is cut evenly', () => {
  const property = fc.property(fc.array(fc.nat(150)), (weights) => {
    const groups = groupsOf(weights, (weight) => weight, 100);
    expect(groups.flat()).toEqual(weights);
    expect(groups.filter((group) => group.length > 1 && group.reduce((a, b) => a + b) > 100)).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
  expect(groupsOf(Array(110).fill(1), () => 1, 100).map(({ length }) => length)).toEqual([55, 55]);
});

test.for([['grey'], [[1, 1]], [[2, 1]], [[1, 2]], [[2, 2]], [[4, 1]]])(
  "the warm-up's JPEG with subsampling %j is whole",
  async ([subsampling]) => {
    const { info } = await sharp(blankJpeg([256, 64, subsampling]))
      .raw()
      .toBuffer({ resolveWithObject: true });
    expect(info).toMatchObject({ width: 256, height: 64 });
  },
);
