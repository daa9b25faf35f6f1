// How pictures are shared out among calls, and how much memory each call gets.
import type { Device } from 'gpu-streams';

const MAX_GROUP_PICTURES = 1024;

export const alignUp = (bytes: number) => Math.ceil(bytes / 256) * 256;

/** Few sizes are asked of the device's pool, so that it nearly always has one. */
export const poolSizeFor = (bytes: number) => 2 ** Math.ceil(Math.log2(Math.max(bytes, 2 ** 20)));

/** The most bytes of pixels that one call has on a device, unless one picture needs more. */
export function maxPixelBytes({ memoryLimit, info }: Device): number {
  return Math.min(2 ** 28, poolSizeFor(Math.min(memoryLimit, info.memoryBytes) / 64));
}

/**
 * Cuts a list into runs of about equal weight, none of which is past `limit` unless it is a single item. They are even
 * because the hybrid back end is ten times slower on a short one.
 */
export function groupsOf<T>(items: readonly T[], weigh: (item: T) => number, limit: number): T[][] {
  const weights = items.map((item) => Math.max(weigh(item), limit / MAX_GROUP_PICTURES));
  const total = weights.reduce((a, b) => a + b, 0);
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
