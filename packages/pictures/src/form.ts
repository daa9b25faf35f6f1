import { addon, type PictureForm } from '#native';
import { dtypes } from '#support';
import type { Recipe } from './options.js';

/** The shape of one picture in a batch. */
export function sampleShape({ layout, channels, height, width }: Recipe): number[] {
  return layout === 'nchw' ? [channels, height, width] : [height, width, channels];
}

export function sampleBytes({ dtype, channels, height, width }: Recipe): number {
  return channels * height * width * dtypes[dtype].bytes;
}

const forms = new WeakMap<Recipe, PictureForm>();

/** A resized picture has 256 levels, so normalising it is a look-up, with the same result on every path. */
export function formOf(recipe: Recipe): PictureForm {
  const { width, height, channels, layout, filter } = recipe;
  const [red = 0, green = red, blue = red] = recipe.background;
  const form = forms.get(recipe) ?? {
    ...{ width, height, channels, isPlanar: layout === 'nchw', isCubic: filter === 'bicubic' },
    background: red | (green << 8) | (blue << 16),
    levels: levelsOf(recipe),
  };
  forms.set(recipe, form);
  return form;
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
