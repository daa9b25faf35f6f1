import { addon, type PictureForm } from '#native';
import type { Field } from '../storage/fields.js';
import type { Recipe } from './options.js';

/** The field `image`. */
export function imageField({ dtype, layout, channels, height, width }: Recipe): Field {
  return { dtype, shape: layout === 'nchw' ? [channels, height, width] : [height, width, channels] };
}

/** A resized picture has 256 levels, so normalising it is a look-up, with the same result on every path. */
export function formOf(recipe: Recipe): PictureForm {
  const { width, height, channels, layout } = recipe;
  return { width, height, channels, isPlanar: layout === 'nchw', levels: levelsOf(recipe) };
}

function levelsOf({ dtype, channels, mean, std }: Recipe): PictureForm['levels'] {
  const length = 256 * channels;
  if (dtype === 'u8') return Uint8Array.from({ length }, (_, i) => i % 256);
  // Each step is rounded as in torchvision's ToTensor and Normalize.
  const { fround } = Math;
  const values = Float32Array.from({ length }, (_, i) => {
    const centred = fround(fround((i % 256) / 255) - fround(mean[i >> 8] as number));
    return centred / fround(std[i >> 8] as number);
  });
  if (dtype === 'f32') return values;
  return Uint16Array.from(values, (value) => addon().shortFloatBits(value, dtype === 'bf16'));
}
