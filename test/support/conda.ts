import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { CONDA_PREFIX, hasConda } from '../../scripts/lib/conda.js';

/** The conda-forge environment that `npm test` installs, or undefined where it could not. */
export const condaPrefix = hasConda() ? CONDA_PREFIX : undefined;

/** The environment for a Python child, without the libraries that are preloaded for Node, such as a sanitizer's. */
export const pythonEnv = () => ({ ...process.env, LD_PRELOAD: undefined });

const HAS_MODULES = 'import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1:])))';

/**
 * A Python that has all of these modules, or undefined. The machine's own comes first, because its PyTorch may
 * have CUDA. In CI a missing one is an error, so that no test is skipped there unnoticed.
 */
export function pythonWith(...modules: string[]): string | undefined {
  const candidates = ['python3', ...(condaPrefix ? [join(condaPrefix, 'bin/python')] : [])];
  const python = candidates.find((path) => spawnSync(path, ['-c', HAS_MODULES, ...modules]).status === 0);
  if (!python && process.env.CI) throw new Error(`No Python has ${modules.join(' and ')}. Run "npm test".`);
  return python;
}
