import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { GpuError } from '#support';
import { loadNvrtc } from '../driver/compilers.js';

export const NVRTC_REMEDY =
  'To compile kernels for CUDA, install NVRTC 12 or 13 (part of the CUDA toolkit), or set CUDA_PATH to where it is. device.load runs PTX without it.';

const TOOLKITS = '/usr/local';

/** Code from an NVRTC newer than the driver does not load, so those come last. */
async function candidates(driverVersion: number): Promise<string[]> {
  const installed = (await readdir(TOOLKITS).catch(() => [])).filter((name) => name.startsWith('cuda'));
  const libraryFolders = (roots: (string | undefined)[]) =>
    roots.flatMap((root) => (root ? [join(root, 'lib64'), join(root, 'lib')] : []));
  const folders = [
    ...libraryFolders([process.env.CUDA_PATH, process.env.CUDA_HOME]),
    '', // The loader's own search path.
    ...libraryFolders([
      ...installed.map((name) => join(TOOLKITS, name)),
      '/opt/cuda',
      process.env.CONDA_PREFIX,
    ]),
  ];
  const inFolders = (...majors: number[]) =>
    folders.flatMap((folder) => majors.map((major) => join(folder, `libnvrtc.so.${major}`)));
  return driverVersion >= 13_000 ? inFolders(13, 12) : [...inFolders(12), ...inFolders(13)];
}

let version: string | undefined;

/** Finds and opens NVRTC, once, and returns its version. */
export async function openNvrtc(driverVersion = Infinity): Promise<string> {
  try {
    version ??= await loadNvrtc(await candidates(driverVersion));
    return version;
  } catch (cause) {
    throw new GpuError('UNSUPPORTED', `NVRTC was not found. ${NVRTC_REMEDY}`, {
      operation: 'compile',
      cause,
    });
  }
}
