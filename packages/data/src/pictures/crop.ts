// A resumed epoch must get the same crops, so the draws and their order must never change.

import type { Axis } from '#native';
import type { Recipe } from './options.js';

/** Which part of an upright picture becomes the sample. */
export interface Crop {
  x: Axis;
  y: Axis;
}

type Box = [left: number, top: number, width: number, height: number];

/** `random` is the picture's own generator. */
export function cropOf(recipe: Recipe, width: number, height: number, random: () => number): Crop {
  const isFlipped = random() < 0.5 && recipe.flip;
  const crop =
    recipe.crop === 'random'
      ? stretched(recipe, randomBox(width, height, random))
      : centred(recipe, width, height);
  if (isFlipped) {
    crop.x.origin += recipe.width * crop.x.step;
    crop.x.step = -crop.x.step;
  }
  return crop;
}

function stretched(recipe: Recipe, [left, top, width, height]: Box): Crop {
  return {
    x: { first: left, count: width, origin: 0, step: width / recipe.width },
    y: { first: top, count: height, origin: 0, step: height / recipe.height },
  };
}

/** RandomResizedCrop with its defaults: 8% to all of the area, and an aspect ratio from 3/4 to 4/3. */
function randomBox(width: number, height: number, random: () => number): Box {
  const upTo = (most: number) => Math.floor(random() * (most + 1));
  for (let attempt = 0; attempt < 10; attempt++) {
    const area = width * height * (0.08 + 0.92 * random());
    const ratio = (4 / 3) ** (2 * random() - 1);
    const across = Math.round(Math.sqrt(area * ratio));
    const down = Math.round(Math.sqrt(area / ratio));
    if (across > 0 && across <= width && down > 0 && down <= height)
      return [upTo(width - across), upTo(height - down), across, down];
  }
  const across = Math.min(width, Math.round((height * 4) / 3));
  const down = Math.min(height, Math.round((width * 4) / 3));
  return [(width - across) >> 1, (height - down) >> 1, across, down];
}

/** torchvision's Resize and then CenterCrop, with their rounding. */
function centred(recipe: Recipe, width: number, height: number): Crop {
  const { resize } = recipe;
  const [across, down] = resize ? [resize, resize] : [recipe.width, recipe.height];
  const isWide = width * down >= height * across;
  return {
    x: middleOf(width, isWide ? Math.floor((down * width) / height) : across, recipe.width),
    y: middleOf(height, isWide ? down : Math.floor((across * height) / width), recipe.height),
  };
}

/** The middle `size` pixels of an axis that is resized from `length` to `resized`. */
function middleOf(length: number, resized: number, size: number): Axis {
  const step = length / resized;
  const spare = resized - size;
  const start = (Math.floor(spare / 2) + (spare % 4 === 3 ? 1 : 0)) * step; // A half is rounded to the even number.
  const reach = Math.max(step, 1);
  const first = Math.max(Math.floor(start - reach), 0);
  const end = Math.min(Math.ceil(start + size * step + reach), length);
  return { first, count: end - first, origin: start - first, step };
}
