import { readlinkSync } from 'node:fs';
import { checkInteger, show } from '#support';

/** The names of the environment variables by which a launcher tells a process its place. */
interface Variables {
  rank: string;
  world: string;
  localRank: string;
}

/** Innermost launcher first, since each may itself run under one further down. */
const LAUNCHERS: readonly Variables[] = [
  { rank: 'RANK', world: 'WORLD_SIZE', localRank: 'LOCAL_RANK' },
  { rank: 'OMPI_COMM_WORLD_RANK', world: 'OMPI_COMM_WORLD_SIZE', localRank: 'OMPI_COMM_WORLD_LOCAL_RANK' },
  { rank: 'PMI_RANK', world: 'PMI_SIZE', localRank: 'MPI_LOCALRANKID' },
];

/** Slurm gives ids from here up to steps that srun did not start, such as the shell of salloc. */
const FIRST_SPECIAL_STEP = 0xfffffff0;

function launcher(): Variables | undefined {
  const { PMI_RANK, MPI_LOCALRANKID, SLURM_PROCID } = process.env;
  const found = LAUNCHERS.find(({ rank }) => process.env[rank]);
  // srun sets PMI's variables too, for the MPI programs that it may start.
  const isSlurms = found?.rank === 'PMI_RANK' && !MPI_LOCALRANKID && PMI_RANK === SLURM_PROCID && slurmStep();
  return found && !isSlurms ? found : slurmVariables();
}

/** This process's place among those that a launcher started, or undefined if none did. */
export function launchedAs(): { rank: number; world: number; localRank: number } | undefined {
  const names = launcher();
  if (!names) return undefined;
  const world = checkInteger(names.world, variable(names.world), 1);
  const rank = checkInteger(names.rank, variable(names.rank), 0, world - 1);
  return { rank, world, localRank: process.env[names.localRank] ? variable(names.localRank) : rank };
}

/** Whether a launcher has started other ranks beside this process. Unlike {@link launchedAs}, it never throws. */
export function hasOtherRanks(): boolean {
  const names = launcher();
  return names !== undefined && Number(process.env[names.world]) > 1;
}

const slurmStep = () => process.env.SLURM_STEP_ID ?? process.env.SLURM_STEP_NUM_TASKS;

/**
 * A batch script, the shell of an allocation and that of `srun --pty` are told that they are task 0 of all the tasks
 * that the job may start, although they run alone. Only the tasks of an ordinary step of srun share their work.
 */
function slurmVariables(): Variables | undefined {
  const { SLURM_PROCID, SLURM_JOB_ID, SLURM_STEP_ID, SLURM_STEP_NUM_TASKS } = process.env;
  if (!SLURM_PROCID) return undefined;
  const step = SLURM_STEP_ID ? Number(SLURM_STEP_ID) : undefined;
  const isAlone = Number(SLURM_PROCID) === 0 && ((SLURM_JOB_ID && !slurmStep()) || isSlurmTerminal());
  if (isAlone || (step !== undefined && (step < 0 || step >= FIRST_SPECIAL_STEP))) return undefined;
  const world = SLURM_STEP_NUM_TASKS ? 'SLURM_STEP_NUM_TASKS' : 'SLURM_NTASKS';
  return { rank: 'SLURM_PROCID', world, localRank: 'SLURM_LOCALID' };
}

/** The tasks of an srun that is typed into such a shell inherit its variable, but they read from no terminal. */
function isSlurmTerminal(): boolean {
  const { SLURM_PTY_PORT, SLURM_TASK_PID } = process.env;
  if (!SLURM_PTY_PORT) return false;
  try {
    return readlinkSync(`/proc/${SLURM_TASK_PID}/fd/0`).startsWith('/dev/pts/');
  } catch {
    return true;
  }
}

function variable(name: string): number {
  const text = process.env[name];
  if (text && /^\s*\d+\s*$/.test(text)) return Number(text);
  throw new RangeError(
    `Expected the environment variable ${name} to be a whole number, but got ${show(text)}`,
  );
}
