import { checkChoice, checkInteger, checkKeys } from '#support';
import { hasOtherRanks, launchedAs } from './launchers.js';

/** This process's part of the data, when `world` processes share it. */
export interface Shard {
  /** From 0 to `world - 1`. */
  rank: number;
  /** The number of processes. */
  world: number;
  /**
   * What becomes of the last samples when the ranks cannot all have as many. With `'keep'`, some ranks have a last batch
   * that is one shorter, and so may be empty. `'pad'` gives those a row of zeros, and `'drop'` leaves the samples out.
   * @default 'keep'
   */
  uneven?: Uneven;
}

/** The choices of a shard's `uneven`. */
export type Uneven = 'keep' | 'pad' | 'drop';

export const UNEVEN: readonly Uneven[] = ['keep', 'pad', 'drop'];

const ALONE = { rank: 0, world: 1, uneven: 'keep' } as const;

export function resolveShard(shard: Shard | 'env' | 'none' | undefined): Required<Shard> {
  if (shard === undefined && hasOtherRanks())
    throw new TypeError(
      "A launcher has started several ranks, so the loader needs a shard: 'env' divides each epoch among them, and 'none' gives this one all of it",
    );
  if (shard === undefined || shard === 'none') return ALONE;
  if (shard === 'env') {
    const { rank, world } = launchedAs() ?? ALONE;
    return { ...ALONE, rank, world };
  }
  checkKeys('shard', shard, ['rank', 'world', 'uneven', 'localRank']); // So that `currentRank()` is a shard.
  const world = checkInteger('shard.world', shard.world, 1);
  return {
    rank: checkInteger('shard.rank', shard.rank, 0, world - 1),
    world,
    uneven: checkChoice('shard.uneven', shard.uneven ?? 'keep', UNEVEN),
  };
}
