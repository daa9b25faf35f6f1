// Where each runtime's library is.
import { execFile } from 'node:child_process';
import { realpath } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { findInPython, findPaths, libraryFile, pythonPrefixes } from '#support';
import { refusal } from '../errors.js';

/** Prints the folder of the package torch without importing it, and without looking in the working directory. */
const WHERE_IS_TORCH = `
import importlib.util, sys
sys.path = [path for path in sys.path if path]
print(importlib.util.find_spec('torch').submodule_search_locations[0])`;

/** The path of ONNX Runtime's library: the one that is named, or the one in the package onnxruntime-node. */
export async function findOnnxRuntime(named = process.env.GPU_STREAMS_ONNXRUNTIME): Promise<string> {
  const remedy =
    'Run "npm install onnxruntime-node", or name a libonnxruntime.so with the option library or GPU_STREAMS_ONNXRUNTIME';
  if (named) return namedLibrary(named, 'libonnxruntime', remedy);
  const folder = packageFolder('onnxruntime-node');
  const steps = ['bin', /^napi-v/, `linux/${process.arch}`, libraryFile('libonnxruntime')];
  const [found] = folder ? await findPaths(folder, ...steps) : [];
  if (found) return realpath(found);
  throw refusal('UNSUPPORTED', 'ONNX Runtime was not found', { remedy });
}

function packageFolder(name: string): string | undefined {
  try {
    return dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
  } catch {
    return undefined;
  }
}

/** The folder of libtorch: the one that is named, or that of the active Python environment's PyTorch. */
export async function findLibtorch(named = process.env.GPU_STREAMS_LIBTORCH): Promise<string> {
  const remedy =
    'Activate a Python environment that has it ("pip install torch"), or name the folder of libtorch.so with the option library or GPU_STREAMS_LIBTORCH';
  const active = (await pythonPrefixes()).slice(0, 1);
  const found = named
    ? await namedLibrary(named, 'libtorch', remedy)
    : ((await findInPython(active, 'torch/lib/libtorch.so'))[0] ?? (await askPython()));
  if (found) return dirname(await realpath(found));
  throw refusal('UNSUPPORTED', 'PyTorch was not found', { remedy });
}

/**
 * Only Python knows where a launcher such as pyenv's leads. This comes last, because starting a child process holds
 * the event loop for some milliseconds.
 */
async function askPython(): Promise<string | undefined> {
  const answer = await promisify(execFile)('python3', ['-c', WHERE_IS_TORCH], { timeout: 30_000 }).catch(
    () => {},
  );
  return answer ? (await findPaths(answer.stdout.trim(), 'lib/libtorch.so'))[0] : undefined;
}

/** The real path of a library that the user has named by its file, its folder, or the folder above `lib`. */
async function namedLibrary(path: string, name: string, remedy: string): Promise<string> {
  const real = await realpath(path).catch(() => undefined);
  if (!real)
    throw refusal('UNSUPPORTED', `there is no ${name}.so at ${path}, which does not exist`, { remedy });
  if (libraryFile('.*').test(real)) return real;
  const file = libraryFile(name);
  const [found] = [...(await findPaths(real, file)), ...(await findPaths(real, 'lib', file))];
  if (found) return realpath(found);
  throw refusal('UNSUPPORTED', `there is no ${name}.so in ${path}`, { remedy });
}
