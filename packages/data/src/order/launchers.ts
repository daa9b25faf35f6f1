import { checkInteger, show } from '#support';

type Variables = readonly [rank: string, world: string];

/** Innermost launcher first, since each may itself run under one further down. */
const LAUNCHERS: readonly Variables[] = [
  ['RANK', 'WORLD_SIZE'],
  ['OMPI_COMM_WORLD_RANK', 'OMPI_COMM_WORLD_SIZE'],
  ['PMI_RANK', 'PMI_SIZE'],
];

/** Slurm gives ids from here up to steps that srun did not start, such as the shell of salloc. */
const FIRST_SPECIAL_STEP = 0xfffffff0;

/** This process's rank and the size of its world, or undefined if no launcher started it. */
export function launchedAs(): { rank: number; world: number } | undefined {
  const names = LAUNCHERS.find(([rankName]) => process.env[rankName]) ?? slurmVariables();
  if (!names) return undefined;
  const [rankName, worldName] = names;
  const world = checkInteger(worldName, variable(worldName), 1);
  return { rank: checkInteger(rankName, variable(rankName), 0, world - 1), world };
}

/**
 * A batch script, and the shell of an allocation, are told that they are task 0 of all the tasks that the job may
 * start, although they run alone. Only the tasks of a step of srun share their work.
 */
function slurmVariables(): Variables | undefined {
  const { SLURM_PROCID, SLURM_JOB_ID, SLURM_STEP_ID, SLURM_STEP_NUM_TASKS } = process.env;
  if (!SLURM_PROCID) return undefined;
  const step = SLURM_STEP_ID ? Number(SLURM_STEP_ID) : undefined;
  const isScript = SLURM_JOB_ID && step === undefined && !SLURM_STEP_NUM_TASKS && Number(SLURM_PROCID) === 0;
  if (isScript || (step !== undefined && (step < 0 || step >= FIRST_SPECIAL_STEP))) return undefined;
  return ['SLURM_PROCID', SLURM_STEP_NUM_TASKS ? 'SLURM_STEP_NUM_TASKS' : 'SLURM_NTASKS'];
}

function variable(name: string): number {
  const text = process.env[name];
  if (text && /^\s*\d+\s*$/.test(text)) return Number(text);
  throw new RangeError(
    `Expected the environment variable ${name} to be a whole number, but got ${show(text)}`,
  );
}
