import { currentRank } from 'gpu-streams/data';
import { afterEach, expect, test, vi } from 'vitest';

afterEach(() => vi.unstubAllEnvs());

const MPI = { OMPI_COMM_WORLD_RANK: '5', OMPI_COMM_WORLD_SIZE: '8' };

test.for([
  ['no launcher', { LOCAL_RANK: '3' }, [0, 1, 0]],
  ['torchrun under srun', { RANK: '5', WORLD_SIZE: '8', LOCAL_RANK: '1', SLURM_LOCALID: '0' }, [5, 8, 1]],
  ['mpirun', { ...MPI, OMPI_COMM_WORLD_LOCAL_RANK: '2' }, [5, 8, 2]],
  ['srun', { SLURM_PROCID: '5', SLURM_STEP_NUM_TASKS: '8', SLURM_LOCALID: '3' }, [5, 8, 3]],
  ['RANK set by an sbatch script', { RANK: '3', WORLD_SIZE: '4', SLURM_LOCALID: '0' }, [3, 4, 3]],
  [
    'mpirun under a stray LOCAL_RANK',
    { ...MPI, LOCAL_RANK: '0', OMPI_COMM_WORLD_LOCAL_RANK: '2' },
    [5, 8, 2],
  ],
  ['a launcher that gives no local rank', MPI, [5, 8, 5]],
])('currentRank reads %s', ([, variables, [rank, world, localRank]]) => {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  expect(currentRank()).toEqual({ rank, world, localRank });
});
