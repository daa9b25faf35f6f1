import { DataLoader } from 'gpu-streams/data';
import { expect, onTestFinished, test, vi } from 'vitest';

// Slurm's variables are as version 22.05 sets them.
const JOB = { SLURM_JOB_ID: '7', SLURM_NTASKS: '4', SLURM_PROCID: '0' };
const STEP = { ...JOB, SLURM_STEP_ID: '0', SLURM_STEP_NUM_TASKS: '4' };

test.for([
  ['an sbatch script', JOB, [0, 1]],
  ['an sbatch script with no --ntasks', { ...JOB, SLURM_NTASKS: undefined }, [0, 1]],
  ['salloc', { ...JOB, SLURM_PROCID: undefined }, [0, 1]],
  ["salloc's interactive step", { ...STEP, SLURM_STEP_ID: '4294967290', SLURM_STEP_NUM_TASKS: '1' }, [0, 1]],
  ['the first task of srun', STEP, [0, 4]],
  ['the shell of srun --pty', { ...STEP, SLURM_PTY_PORT: '4000' }, [0, 1]],
  ['that shell with PMI', { ...STEP, SLURM_PTY_PORT: '4000', PMI_RANK: '0', PMI_SIZE: '4' }, [0, 1]],
  // This process reads from a pipe, as such a task does.
  ['an srun in that shell', { ...STEP, SLURM_PTY_PORT: '4000', SLURM_TASK_PID: `${process.pid}` }, [0, 4]],
  ['another task of srun', { ...STEP, SLURM_PROCID: '3' }, [3, 4]],
  ['srun --preserve-env with fewer tasks than its job', { ...STEP, SLURM_STEP_NUM_TASKS: '2' }, [0, 2]],
  [
    "Open MPI's mpirun in an sbatch script",
    { ...JOB, OMPI_COMM_WORLD_RANK: '2', OMPI_COMM_WORLD_SIZE: '3' },
    [2, 3],
  ],
  ["MPICH's mpiexec, whose proxies srun starts", { ...STEP, PMI_RANK: '9', PMI_SIZE: '16' }, [9, 16]],
  ['torchrun under srun', { ...STEP, PMI_RANK: '0', PMI_SIZE: '4', RANK: '5', WORLD_SIZE: '32' }, [5, 32]],
])("shard: 'env' under %s", ([, variables, expected]) => {
  onTestFinished(() => vi.unstubAllEnvs());
  for (const name of Object.keys(process.env))
    if (/^(RANK$|OMPI_|PMI_|SLURM_)/.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const { rank, world } = new DataLoader([], { fields: {}, batchSize: 1, shard: 'env' }).shard;
  expect([rank, world]).toEqual(expected);

  const withShard = (shard) => () => new DataLoader([], { fields: {}, batchSize: 1, shard }).shard.world;
  if (world > 1) expect(withShard(undefined)).toThrow(/needs a shard: 'env'.*'none'/);
  else expect(withShard(undefined)()).toBe(1);
  expect(withShard('none')()).toBe(1);
});
