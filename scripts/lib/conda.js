// The conda-forge environment that holds the model runtimes and compilers of the tests and benchmarks.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { attempt, fail, probe, say } from './shell.js';

const PACKAGES = [
  'python=3.12',
  'pytorch-cpu=2.10',
  'torchvision=0.25=cpu*',
  'cuda-nvrtc=13',
  'numpy',
  'safetensors',
  'onnx',
  'pyarrow',
  'pandas',
  'polars',
  'python-duckdb',
  'datasets',
  'scikit-image',
  'sentence-transformers=5',
  'ruff=0.16',
];

/** The environment's folder. It is outside the checkout, so that every clone shares its 2 GB. */
export const CONDA_PREFIX = join(
  process.env.XDG_CACHE_HOME || join(homedir(), '.cache'),
  'gpu-streams-tests/conda',
);

/** Lists the packages, and is written last, so that an interrupted install does not count. */
const RECEIPT = join(CONDA_PREFIX, 'gpu-streams-packages.txt');

/** Whether the environment is installed, with today's list of packages. */
export function hasConda() {
  return existsSync(RECEIPT) && readFileSync(RECEIPT, 'utf8') === PACKAGES.join('\n');
}

/** Installs the environment with micromamba, unless it is there. Ends the script if that fails, unless it is optional. */
export function provideConda({ optional = false } = {}) {
  if (hasConda()) return;
  const hasMicromamba = probe('micromamba', '--version');
  if (hasMicromamba) {
    say(`Installing ${PACKAGES.join(' ')} from conda-forge into ${CONDA_PREFIX}`);
    const verb = existsSync(RECEIPT) ? 'install' : 'create';
    const options = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
    if (attempt('micromamba', [verb, ...options, '--prefix', CONDA_PREFIX, ...PACKAGES])) {
      writeFileSync(RECEIPT, PACKAGES.join('\n'));
      return;
    }
  }
  const cause = hasMicromamba ? 'which failed' : 'which is not installed';
  const advice = `Some tests need PyTorch, ONNX, pyarrow and NVRTC. They are installed with micromamba, ${cause}.`;
  if (optional) say(`${advice}\nGoing on without them.`);
  else fail(advice);
}
