import fc from 'fast-check';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { randomStreams } from '../../packages/data/dist/order/random.js';
import { cropOf } from '../../packages/data/dist/pictures/crop.js';
import { formOf } from '../../packages/data/dist/pictures/form.js';
import { RESIZE_SOURCE, Resizer } from '../../packages/data/dist/pictures/nvjpeg/resize-kernel.js';
import { groupsOf } from '../../packages/data/dist/pictures/nvjpeg/sorting.js';
import { recipeOf } from '../../packages/data/dist/pictures/options.js';
import { addon } from '../../packages/native/dist/index.js';
import { onEachDevice } from '../support/devices.ts';

const side = fc.integer({ min: 1, max: 70 });
const cases = fc.record({
  width: side,
  height: side,
  orientation: fc.integer({ min: 1, max: 8 }),
  options: fc.record({
    size: fc.tuple(side, side),
    crop: fc.constantFrom('center', 'random'),
    flip: fc.boolean(),
    channels: fc.constantFrom(1, 3),
    layout: fc.constantFrom('nchw', 'nhwc'),
    dtype: fc.constantFrom('u8', 'f16', 'f32'),
  }),
});

onEachDevice('the resize kernel', ({ open }) => {
  test("gives the host's result for a picture that is stored in any orientation", async () => {
    const device = await open();
    const program = await device.compile(RESIZE_SOURCE);
    const stream = device.defaultStream;
    const property = fc.asyncProperty(cases, async ({ width, height, orientation, options }) => {
      const recipe = recipeOf(options);
      const form = formOf(recipe);
      const cropFor = (_row, across, down) => cropOf(recipe, across, down, randomStreams(1n)(width));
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
      const { x, y } = cropFor(0, info.width, info.height);
      addon().resamplePicture({ data, ...info }, x, y, form, new Uint8Array(expected.buffer));

      using target = stream.upload(new form.levels.constructor(2 * length), { dtype: recipe.dtype });
      using pixels = stream.upload(Uint8Array.of(9, ...stored));
      const picture = { row: 1, start: 1, width, height, orientation };
      new Resizer(program, form).enqueue(stream, target, pixels, [picture], cropFor);
      const values = await stream.read(target);
      const levelOf = (value) => form.levels.indexOf(value);
      expect(values.subarray(0, length).some(Boolean)).toBe(false);
      expect(
        expected.findIndex((value, i) => Math.abs(levelOf(value) - levelOf(values[length + i])) > 1),
      ).toBe(-1);
    });
    await fc.assert(property, { numRuns: 80, seed: 1 });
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
