import { checkChoice, checkInteger, checkKeys } from '#support';
import { launchedAs } from './launchers.js';

/** This process's part of the data, when `world` processes share it. */
export interface Shard {
  /** From 0 to `world - 1`. */
  rank: number;
  /** The number of processes. */
  world: number;
  /** What evens out the ranks: a padding sample for those that are one short, or dropping the rest. @default 'pad' */
  uneven?: 'pad' | 'drop';
}

const ALONE = { rank: 0, world: 1, uneven: 'pad' } as const;

export function resolveShard(shard: Shard | 'env' | undefined): Required<Shard> {
  if (shard === undefined) return ALONE;
  if (shard === 'env') return { ...ALONE, ...launchedAs() };
  checkKeys('shard', shard, ['rank', 'world', 'uneven']);
  const world = checkInteger('shard.world', shard.world, 1);
  return {
    rank: checkInteger('shard.rank', shard.rank, 0, world - 1),
    world,
    uneven: checkChoice('shard.uneven', shard.uneven ?? 'pad', ['pad', 'drop']),
  };
}
