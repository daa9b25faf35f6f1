// Where optional libraries are looked for. A glob library would hold the event loop for many milliseconds on first use.
import { readdir, realpath } from 'node:fs/promises';
import { delimiter, dirname, join, resolve } from 'node:path';

/** A part of a path, or a pattern for one name. */
type Step = string | RegExp;

/** The existing paths that these steps lead to from `folder`, in the order of their names. */
export async function findPaths(folder: string, ...[step, ...rest]: Step[]): Promise<string[]> {
  if (step === undefined)
    return realpath(folder).then(
      () => [folder],
      () => [],
    );
  if (typeof step === 'string') return findPaths(join(folder, step), ...rest);
  const names = (await readdir(folder).catch(() => [])).filter((name) => step.test(name)).sort();
  return (await Promise.all(names.map((name) => findPaths(join(folder, name), ...rest)))).flat();
}

/** Matches the file of a shared library such as `libtorch`, with or without a version. */
export function libraryFile(name: string): RegExp {
  return new RegExp(`^${name}\\.so(\\.\\d+)*$`);
}

/** The prefixes of the Python environments, the active one first. */
export async function pythonPrefixes(): Promise<string[]> {
  const { VIRTUAL_ENV, CONDA_PREFIX, HOME, PATH = '' } = process.env;
  const folders = PATH.split(delimiter).filter((folder) => folder.startsWith('/'));
  const pythons = (await Promise.all(folders.map((folder) => findPaths(folder, 'python3')))).flat();
  const ofPath = pythons.map((python) => dirname(dirname(python)));
  const prefixes = [VIRTUAL_ENV, CONDA_PREFIX, ...ofPath, HOME && join(HOME, '.local')];
  return [...new Set(prefixes)].filter((prefix): prefix is string => Boolean(prefix));
}

/** What these steps lead to from the folders of installed packages in some Python environments. */
export async function findInPython(prefixes: readonly string[], ...steps: Step[]): Promise<string[]> {
  const packages = [/^lib(64)?$/, /^python3/, /^(site|dist)-packages$/];
  return (await Promise.all(prefixes.map((prefix) => findPaths(prefix, ...packages, ...steps)))).flat();
}

/**
 * The folders that may hold a library of the CUDA toolkit, the preferred first: in NVIDIA's own layout, in conda's and
 * Debian's, and in pip's wheels. An empty one stands for the dynamic loader's own path.
 */
export async function cudaLibraryFolders(): Promise<string[]> {
  const { CUDA_PATH, CUDA_HOME, CONDA_PREFIX } = process.env;
  const under = (...roots: (string | undefined)[]) =>
    roots.flatMap((root) => (root ? [resolve(root, 'lib64'), resolve(root, 'lib')] : []));
  const installed = await findPaths('/usr/local', /^cuda/);
  const wheels = await findInPython(await pythonPrefixes(), 'nvidia', /^(cu\w+|nvjpeg)$/);
  return [...under(CUDA_PATH, CUDA_HOME), '', ...under(...installed, '/opt/cuda', CONDA_PREFIX, ...wheels)];
}
