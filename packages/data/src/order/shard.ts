import { checkChoice, checkInteger, checkKeys, show } from '#support';

/** This process's part of the data, when `world` processes share it. */
export interface Shard {
  /** From 0 to `world - 1`. */
  rank: number;
  world: number;
  /** What evens out the ranks: a padding sample for those that are one short, or dropping the rest. @default 'pad' */
  uneven?: 'pad' | 'drop';
}

/** Innermost launcher first, since torchrun and mpirun may themselves run under Slurm. */
const LAUNCHERS = [
  ['RANK', 'WORLD_SIZE'],
  ['OMPI_COMM_WORLD_RANK', 'OMPI_COMM_WORLD_SIZE'],
  ['SLURM_PROCID', 'SLURM_NTASKS'],
] as const;

const ALONE = { rank: 0, world: 1, uneven: 'pad' } as const;

export function resolveShard(shard: Shard | 'env' | undefined): Required<Shard> {
  if (shard === undefined) return ALONE;
  if (shard === 'env') return fromEnvironment();
  checkKeys('shard', shard, ['rank', 'world', 'uneven']);
  const world = checkInteger('shard.world', shard.world, 1);
  return {
    rank: checkInteger('shard.rank', shard.rank, 0, world - 1),
    world,
    uneven: checkChoice('shard.uneven', shard.uneven ?? 'pad', ['pad', 'drop']),
  };
}

function fromEnvironment(): Required<Shard> {
  const names = LAUNCHERS.find(([rankName]) => process.env[rankName]);
  if (!names) return ALONE;
  const [rankName, worldName] = names;
  const world = checkInteger(worldName, variable(worldName), 1);
  return { ...ALONE, rank: checkInteger(rankName, variable(rankName), 0, world - 1), world };
}

function variable(name: string): number {
  const text = process.env[name];
  if (text && /^\s*\d+\s*$/.test(text)) return Number(text);
  throw new RangeError(
    `Expected the environment variable ${name} to be a whole number, but got ${show(text)}`,
  );
}
