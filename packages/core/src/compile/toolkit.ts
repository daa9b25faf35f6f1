import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cudaLibraryFolders, findPaths } from '#support';
import { missingFrom } from './includes.js';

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
  const siblings = await findPaths(join(folder, '../..'), /^cuda_(cccl|nvcc)$/);
  const others = [...(await findPaths(folder, /^cccl$/)), ...siblings.map((wheel) => join(wheel, 'include'))];
  return { folders: [folder, ...others], versionFile };
}

/**
 * The headers beside the NVRTC at `library`, or else those of any toolkit with the same major version.
 * A whole set is preferred, since the wheels that PyTorch installs lack some.
 */
export async function findHeaders(library: string, major: number): Promise<ToolkitHeaders | undefined> {
  let partial: ToolkitHeaders | undefined;
  for (const lib of [dirname(library), ...(await cudaLibraryFolders())].filter(Boolean)) {
    for (const include of ['../include', '../../include', '../../cuda_runtime/include']) {
      const headers = await headersIn(join(lib, include), major);
      if (headers && (await missingFrom(headers.folders, ['crt/mma.h', 'cub'])).length === 0) return headers;
      partial ??= headers;
    }
  }
  return partial;
}
