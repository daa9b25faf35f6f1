import { execFile } from 'node:child_process';
import { delimiter, dirname } from 'node:path';
import { promisify } from 'node:util';
import { refusal } from '../errors.js';
import { findFile, namedLibrary } from '../find-library.js';

const FILE_NAME = 'libtorch.so';
const IN_PREFIX = [/^lib(64)?$/, /^python3/, /^(site|dist)-packages$/, `torch/lib/${FILE_NAME}`];

export const TORCH_REMEDY =
  'Activate a Python environment that has it ("pip install torch"), ' +
  `or name the folder of ${FILE_NAME} with the option library or GPU_STREAMS_LIBTORCH`;

/** Prints the folder of the package torch without importing it, and without looking in the working directory. */
const WHERE_IS_TORCH = `
import importlib.util, sys
sys.path = [path for path in sys.path if path]
print(importlib.util.find_spec('torch').submodule_search_locations[0])`;

/** The folder of libtorch: the one that is named, or that of the active Python environment's PyTorch. */
export async function findLibtorch(named = process.env.GPU_STREAMS_LIBTORCH): Promise<string> {
  const found = named
    ? await namedLibrary(named, 'libtorch')
    : ((await lookInEnvironment()) ?? (await askPython()));
  if (found) return dirname(found);
  throw refusal('UNSUPPORTED', `PyTorch was not found. ${TORCH_REMEDY}`);
}

async function lookInEnvironment(): Promise<string | undefined> {
  const prefix = process.env.VIRTUAL_ENV || process.env.CONDA_PREFIX || (await prefixOfPython());
  return prefix && findFile(prefix, ...IN_PREFIX);
}

async function prefixOfPython(): Promise<string | undefined> {
  for (const folder of process.env.PATH?.split(delimiter) ?? []) {
    if (await findFile(folder, 'python3')) return dirname(folder);
  }
  return undefined;
}

/**
 * Only Python knows where a launcher such as pyenv's leads. This comes last, because starting a child process holds
 * the event loop for some milliseconds.
 */
async function askPython(): Promise<string | undefined> {
  const answer = await promisify(execFile)('python3', ['-c', WHERE_IS_TORCH], { timeout: 30_000 }).catch(
    () => {},
  );
  return answer ? findFile(answer.stdout.trim(), `lib/${FILE_NAME}`) : undefined;
}
