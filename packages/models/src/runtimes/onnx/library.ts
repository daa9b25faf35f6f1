// Opens ONNX Runtime and its CUDA provider.

import { join } from 'node:path';
import { addon } from '#native';
import { cudaLibraryFolders, messageOf } from '#support';
import { refusal } from '../../errors.js';

const ON_THE_CPU = "Or pass { provider: 'cpu' }";
const GET_PROVIDER =
  'The install script of onnxruntime-node downloads it, so run "npm rebuild onnxruntime-node" with scripts allowed, ' +
  `or name the library of a GPU build with the option library. ${ON_THE_CPU}`;

/** The provider opens this only once an operator needs it. */
const CUDNN = 'libcudnn.so.9';

const withProvider = new Set<string>();

export async function openOnnxRuntime(library: string): Promise<void> {
  try {
    await addon().openOnnxRuntime(library);
  } catch (cause) {
    throw refusal('UNSUPPORTED', `${library} cannot be used as ONNX Runtime: ${messageOf(cause)}`, { cause });
  }
}

/** The provider looks for NVIDIA's libraries only on the loader's path, so those that it misses are loaded for it. */
export async function openCudaProvider(library: string): Promise<void> {
  if (withProvider.has(library)) return;
  await openOnnxRuntime(library);
  const folders = await cudaLibraryFolders();
  const preload = (name: string) =>
    addon()
      .preloadLibrary(folders.map((folder) => join(folder, name)))
      .then(
        () => true,
        () => false,
      );
  for (const tried = new Set<string>(); !withProvider.has(library); ) {
    try {
      await addon().openOnnxCudaProvider(library);
      await preload(CUDNN);
      withProvider.add(library);
    } catch (cause) {
      const missing = /(lib[\w.]+): cannot open shared object file/.exec(messageOf(cause))?.[1];
      if (!missing || tried.has(missing) || !(await preload(missing))) throw providerError(missing, cause);
      tried.add(missing);
    }
  }
}

/** Why the provider cannot be used, given the library that it lacks, if that is the cause. */
export function providerError(missing: string | undefined, cause: unknown): Error {
  const details = (remedy: string) => ({ remedy, option: 'provider', cause });
  if (!missing || missing.startsWith('libonnxruntime')) {
    const reason = missing ? `${missing} is missing` : messageOf(cause).trim();
    return refusal('UNSUPPORTED', `ONNX Runtime has no CUDA provider (${reason})`, details(GET_PROVIDER));
  }
  const reason = `ONNX Runtime's CUDA provider needs ${missing}, which was not found`;
  return refusal('UNSUPPORTED', reason, details(`${howToGet(missing)}. ${ON_THE_CPU}`));
}

function howToGet(library: string): string {
  if (library.startsWith('libcuda.so')) return "Install NVIDIA's driver";
  return (
    'Install it with the CUDA toolkit or cuDNN, or run ' +
    '"pip install \'onnxruntime-gpu[cuda,cudnn]\'" in the active Python environment, which brings both'
  );
}
