import { launchedAs } from './launchers.js';

/** A process's place among those that a launcher started. */
export interface Rank {
  /** From 0 to `world - 1`. */
  rank: number;
  /** How many ranks there are. */
  world: number;
  /** Its place among the ranks on this host, by which to choose a GPU. It is `rank` where the launcher does not tell. */
  localRank: number;
}

/**
 * Reads this process's rank from torchrun, MPI or Slurm's srun, as the loader's `shard: 'env'` does. Without a
 * launcher it is rank 0 of 1.
 *
 * @throws RangeError if a launcher's environment variable is not a whole number in its range.
 * @example
 * await using device = await openDevice(`cuda:${currentRank().localRank}`);
 */
export function currentRank(): Rank {
  return launchedAs() ?? { rank: 0, world: 1, localRank: 0 };
}
