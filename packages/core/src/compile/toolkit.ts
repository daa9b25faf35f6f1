import { readdir, readFile } from 'node:fs/promises';
import { delimiter, dirname, join, resolve } from 'node:path';
import { missingFrom } from './includes.js';

// Where the parts of a CUDA toolkit lie: in NVIDIA's own layout, in conda's and Debian's, and in pip's wheels.

/** The entries of `folder` whose names match, as paths. */
export async function entriesOf(folder: string, pattern: RegExp): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => join(folder, name));
}

const isSet = (value: string | undefined): value is string => Boolean(value);

/** The folders of the NVIDIA wheels in the active Python environments, and in the user's own. */
async function wheels(): Promise<string[]> {
  const { VIRTUAL_ENV, CONDA_PREFIX, HOME, PATH = '' } = process.env;
  const ofPath = PATH.split(delimiter).map((folder) => folder.startsWith('/') && dirname(folder));
  const prefixes = new Set([VIRTUAL_ENV, CONDA_PREFIX, ...ofPath, HOME && join(HOME, '.local')]);
  const found: string[] = [];
  for (const prefix of prefixes) {
    for (const python of prefix ? await entriesOf(join(prefix, 'lib'), /^python3/) : []) {
      for (const packages of ['site-packages', 'dist-packages'])
        found.push(...(await entriesOf(join(python, packages, 'nvidia'), /^(cu\d+|cuda_nvrtc|nvjpeg)$/)));
    }
  }
  return found;
}

/** The folders that may hold NVRTC or nvJPEG, the preferred first. An empty one stands for the dynamic loader's own path. */
export async function libraryFolders(): Promise<string[]> {
  const { CUDA_PATH, CUDA_HOME, CONDA_PREFIX } = process.env;
  const under = (...roots: (string | undefined)[]) =>
    roots.filter(isSet).flatMap((root) => [resolve(root, 'lib64'), resolve(root, 'lib')]);
  const installed = await entriesOf('/usr/local', /^cuda/);
  return [
    ...under(CUDA_PATH, CUDA_HOME),
    '',
    ...under(...installed, '/opt/cuda', CONDA_PREFIX, ...(await wheels())),
  ];
}

/** The headers that go with one NVRTC. */
export interface ToolkitHeaders {
  folders: string[];
  /** The file that names the toolkit's version. */
  versionFile: string;
}

/** The headers in `folder`, if they are of that major version. */
async function headersIn(folder: string, major: number): Promise<ToolkitHeaders | undefined> {
  const versionFile = join(folder, 'cuda_runtime_api.h');
  const version = /#define\s+CUDART_VERSION\s+(\d+)/.exec(
    await readFile(versionFile, 'utf8').catch(() => ''),
  );
  if (Math.floor(Number(version?.[1]) / 1000) !== major) return undefined;
  // CUDA 13 keeps CUB in a folder of its own, and the wheels of CUDA 12 keep it and crt/ in wheels of their own.
  const siblings = await entriesOf(join(folder, '../..'), /^cuda_(cccl|nvcc)$/);
  const others = [...(await entriesOf(folder, /^cccl$/)), ...siblings.map((wheel) => join(wheel, 'include'))];
  return { folders: [folder, ...others], versionFile };
}

/**
 * The headers beside the NVRTC at `library`, or else those of any toolkit with the same major version.
 * A whole set is preferred, since the wheels that PyTorch installs lack some.
 */
export async function findHeaders(library: string, major: number): Promise<ToolkitHeaders | undefined> {
  let partial: ToolkitHeaders | undefined;
  for (const lib of [dirname(library), ...(await libraryFolders())].filter(isSet)) {
    for (const include of ['../include', '../../include', '../../cuda_runtime/include']) {
      const headers = await headersIn(join(lib, include), major);
      if (headers && (await missingFrom(headers.folders, ['crt/mma.h', 'cub'])).length === 0) return headers;
      partial ??= headers;
    }
  }
  return partial;
}
