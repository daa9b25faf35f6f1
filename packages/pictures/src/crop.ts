// A resumed epoch must get the same crops, so the draws and their order must never change.

import type { Axis } from '#native';
import type { Recipe } from './options.js';

/** Which part of an upright picture becomes the sample. */
export interface Crop {
  x: Axis;
  y: Axis;
}

/** Where a picture lies in its row. The point (x, y) of the row is (offsetX + scaleX * x, offsetY + scaleY * y) in the picture. */
export interface Placement {
  /** The picture's own width, once it is upright. */
  width: number;
  /** Its height. */
  height: number;
  /** The picture's pixels for each of the row's, across. It is negative if the row is mirrored. */
  scaleX: number;
  /** The same, down. */
  scaleY: number;
  /** Where the row's left edge is in the picture. It is negative where there is padding. */
  offsetX: number;
  /** Where the row's top edge is in the picture. */
  offsetY: number;
}

export function placementOf(
  { width, height }: Pick<Placement, 'width' | 'height'>,
  { x, y }: Crop,
): Placement {
  return {
    width,
    height,
    scaleX: x.step,
    scaleY: y.step,
    offsetX: x.first + x.origin,
    offsetY: y.first + y.origin,
  };
}

type Box = [left: number, top: number, width: number, height: number];

/** `random` is the picture's own generator. */
export function cropOf(recipe: Recipe, width: number, height: number, random: () => number): Crop {
  const isFlipped = random() < 0.5 && recipe.flip;
  const { x, y } =
    recipe.fit === 'contain'
      ? contained(recipe, width, height)
      : recipe.fit === 'fill'
        ? stretched(recipe, [0, 0, width, height])
        : recipe.crop === 'random'
          ? stretched(recipe, randomBox(width, height, random))
          : centred(recipe, width, height);
  return { x: isFlipped ? mirrored(x, recipe.width) : x, y };
}

function mirrored(axis: Axis, size: number): Axis {
  const { first, count, origin, step, begin, end } = axis;
  return { first, count, origin: origin + size * step, step: -step, begin: size - end, end: size - begin };
}

/** `count` pixels from `first` on become the `size` pixels of the sample from `begin` on. */
function axisOf(first: number, count: number, size: number, begin = 0): Axis {
  const step = count / size;
  return { first, count, origin: 0 - begin * step, step, begin, end: begin + size };
}

function stretched(recipe: Recipe, [left, top, width, height]: Box): Crop {
  return { x: axisOf(left, width, recipe.width), y: axisOf(top, height, recipe.height) };
}

/** As Python rounds: a half goes to the even number. */
const roundToEven = (value: number) => (value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value));

/** Pillow's `ImageOps.pad`, with its rounding. */
function contained(recipe: Recipe, width: number, height: number): Crop {
  const axis = (length: number, other: number, size: number, otherSize: number) => {
    const resized = Math.min(Math.max(roundToEven((length / other) * otherSize), 1), size);
    return axisOf(0, length, resized, roundToEven((size - resized) / 2));
  };
  return {
    x: axis(width, height, recipe.width, recipe.height),
    y: axis(height, width, recipe.height, recipe.width),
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
    x: middleOf(width, isWide ? Math.floor((down * width) / height) : across, recipe.width, recipe),
    y: middleOf(height, isWide ? down : Math.floor((across * height) / width), recipe.height, recipe),
  };
}

/** The middle `size` pixels of an axis that is resized from `length` to `resized`. */
function middleOf(length: number, resized: number, size: number, { filter }: Recipe): Axis {
  const step = length / resized;
  const start = roundToEven((resized - size) / 2) * step;
  const reach = Math.max(step, 1) * (filter === 'bicubic' ? 2 : 1);
  const first = Math.max(Math.floor(start - reach), 0);
  const end = Math.min(Math.ceil(start + size * step + reach), length);
  return { first, count: end - first, origin: start - first, step, begin: 0, end: size };
}
