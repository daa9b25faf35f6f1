// Which decoder takes which picture, and in which call. It depends only on the pictures, so that every run gives the same pixels.

import { JpegKind, SURVEY } from '#native';
import { sum } from '../../storage/fields.js';

export type BackEnd = 'hardware' | 'hybrid';

const MAX_HARDWARE_SIDE = 16_384;

/**
 * The hardware repeats each sample of colour where libjpeg interpolates. That differs by under a level on average in a
 * photograph, but by four in one of 32 by 32 pixels.
 */
const MIN_SUBSAMPLED_SIDE = 192;

const MAX_GROUP_PICTURES = 1024;

export const alignUp = (bytes: number) => Math.ceil(bytes / 256) * 256;

export const pixelBytesOf = ({ width, height }: { width: number; height: number }) =>
  alignUp(3 * width * height);

/** Few sizes are asked of the device's pool, so that it nearly always has one. */
export const roomFor = (bytes: number) => 2 ** Math.ceil(Math.log2(Math.max(bytes, 2 ** 20)));

/** The back end for the picture whose survey starts at `at`, or undefined if it is left to sharp. */
export function backEndFor(
  surveys: Int32Array,
  at: number,
  preferred: BackEnd,
  maxPixels: number,
): BackEnd | undefined {
  const width = surveys[at + SURVEY.width] as number;
  const height = surveys[at + SURVEY.height] as number;
  const shared = (surveys[at + SURVEY.across] as number) * (surveys[at + SURVEY.down] as number);
  // libjpeg does not interpolate colour in the narrowest pictures, and nvJPEG does.
  if (surveys[at + SURVEY.kind] !== JpegKind.plain || width * height > maxPixels || width <= 4)
    return undefined;
  const suitsHardware =
    surveys[at + SURVEY.across] !== 4 &&
    Math.max(width, height) <= MAX_HARDWARE_SIDE &&
    (shared === 1 || Math.min(width, height) >= MIN_SUBSAMPLED_SIDE);
  return suitsHardware ? preferred : 'hybrid';
}

/**
 * Cuts a list into runs of about equal weight, none of which is past `limit` unless it is a single item. They are even
 * because the hybrid back end is ten times slower on a short one.
 */
export function groupsOf<T>(items: readonly T[], weigh: (item: T) => number, limit: number): T[][] {
  const weights = items.map((item) => Math.max(weigh(item), limit / MAX_GROUP_PICTURES));
  const total = sum(weights);
  const share = total / Math.ceil(total / limit);
  const groups: T[][] = [];
  let weight = Infinity;
  for (const [i, item] of items.entries()) {
    const own = weights[i] as number;
    if (weight >= share || weight + own > limit) {
      groups.push([]);
      weight = 0;
    }
    groups.at(-1)?.push(item);
    weight += own;
  }
  return groups;
}
