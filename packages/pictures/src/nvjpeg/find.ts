import { join } from 'node:path';
import { addon } from '#native';
import { cudaLibraryFolders, findInPython, GpuError, messageOf, pythonPrefixes } from '#support';

/** The files that may be nvJPEG, the preferred first: a toolkit's, a wheel's, and the copy in torchvision's wheel. */
export async function nvjpegLibraries(): Promise<string[][]> {
  const [folders, prefixes] = [await cudaLibraryFolders(), await pythonPrefixes()];
  const ofMajor = async (major: number) => [
    ...folders.map((folder) => join(folder, `libnvjpeg.so.${major}`)),
    ...(await findInPython(prefixes, 'torchvision.libs', new RegExp(`^libnvjpeg\\..+\\.so\\.${major}$`))),
  ];
  return [await ofMajor(13), await ofMajor(12)];
}

/** The error for an nvJPEG that is missing, or that does not work with this driver or card. */
export function noNvjpeg(cause: unknown): GpuError {
  const remedy =
    "Install nvJPEG 12 or 13 (part of the CUDA toolkit, and pip's nvidia-nvjpeg), or set CUDA_PATH to where it is";
  return new GpuError('UNSUPPORTED', `nvJPEG cannot be used: ${messageOf(cause)}`, {
    remedy,
    cause,
  });
}

/**
 * Finds nvJPEG, which decodes JPEGs on CUDA. It needs no device.
 *
 * @throws GpuError `UNSUPPORTED`, with the remedy, if it is not installed.
 */
export async function findJpegDecoder(): Promise<{ path: string; version: string }> {
  try {
    return await addon().findNvjpeg((await nvjpegLibraries()).flat());
  } catch (cause) {
    throw noNvjpeg(cause);
  }
}
