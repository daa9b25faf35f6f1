import { checkFlag, checkOptions, type GpuError } from '#support';
import type { Format } from '../element-types.js';
import { findLibtorch, findOnnxRuntime } from './find.js';
import { openCudaProvider } from './onnx/library.js';
import { loadOnnx } from './onnx/load.js';
import type { LoadedModel, LoadRequest } from './runtime.js';
import { loadTorch } from './torch/load.js';

/** A library that runs one format of model. */
interface Runtime {
  name: RuntimeStatus['name'];
  /** The options of `loadModel` that only this runtime takes, each with what to tell those who give it to another. */
  ownOptions: Record<string, string>;
  /** Resolves with where its library is. */
  find(): Promise<string>;
  load(request: LoadRequest): Promise<LoadedModel>;
}

export const RUNTIMES: Record<Format, Runtime> = {
  onnx: {
    name: 'onnxruntime',
    ownOptions: { threads: 'ONNX. PyTorch takes its number from OMP_NUM_THREADS', tf32: 'ONNX' },
    find: findOnnxRuntime,
    load: loadOnnx,
  },
  pytorch: {
    name: 'libtorch',
    ownOptions: { name: '.pt2 files', contiguous: '.pt2 files' },
    find: findLibtorch,
    load: loadTorch,
  },
};

/** Whether the library that runs one format of model is installed. */
export interface RuntimeStatus {
  /** ONNX Runtime runs .onnx files, on CUDA through its provider, and libtorch runs .pt2 files. */
  name: 'onnxruntime' | 'onnxruntime-cuda' | 'libtorch';
  /** Whether it was found. */
  available: boolean;
  /** Where it is, or why it was not found. */
  detail: string;
  /** What to install, when it is not available. */
  remedy?: string;
}

/**
 * Looks for ONNX Runtime and libtorch where `loadModel` would, without loading them.
 *
 * @param options With `cuda`, it also loads ONNX Runtime and tries its CUDA provider.
 * @throws Rejects only for a wrong option.
 */
export async function probeRuntimes(options?: { cuda?: boolean | undefined }): Promise<RuntimeStatus[]> {
  const cuda = checkFlag('cuda', checkOptions('probeRuntimes', options, ['cuda']).cuda, false);
  const probe = ({ name, find }: Pick<Runtime, 'name' | 'find'>) =>
    find().then(
      (detail) => ({ name, available: true, detail }),
      ({ reason, remedy }: GpuError) => ({ name, available: false, detail: reason, remedy }),
    );
  const provider = {
    name: 'onnxruntime-cuda',
    find: () =>
      findOnnxRuntime()
        .then(openCudaProvider)
        .then(() => 'it loads'),
  } as const;
  return Promise.all([...Object.values(RUNTIMES), ...(cuda ? [provider] : [])].map(probe));
}
