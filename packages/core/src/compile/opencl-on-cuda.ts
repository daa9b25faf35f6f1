import { checkChoice, GpuError, isGpuError } from '#support';
import type { Connection } from '../driver/connection.js';
import { compileCudaCpp } from './cuda-cpp.js';
import type { KernelDescription } from './description.js';
import { compileWithDriver } from './nvidia-opencl.js';
import type { Target } from './nvrtc.js';
import type { Request } from './request.js';
import { translate } from './rewrite/translate.js';

/** OpenCL C, compiled for CUDA in one of two ways. */
export interface OpenClBinary {
  compiler: 'driver' | 'rewrite';
  code: Uint8Array;
  /** What the compiler tells of each kernel that its code does not. */
  notes: (Pick<KernelDescription, 'name'> & Partial<KernelDescription>)[];
  /** The kernels that may be missing from the code, since they take images. */
  unloaded: KernelDescription[];
}

const OPENCL_FLAG = /^-(cl-|nv-|w$|g$)/;

/** Rewrites OpenCL C and compiles it with NVRTC. It needs no device. */
export async function compileByRewrite(target: Target, request: Request): Promise<OpenClBinary> {
  const { source, flags, requiredBlocks } = await translate(request);
  const options = { ...request.options, macros: [], folders: [], flags };
  const { code } = await compileCudaCpp(target, { source, headers: new Map(), options });
  const notes = Object.entries(requiredBlocks).map(([name, requiredBlock]) => ({ name, requiredBlock }));
  return { compiler: 'rewrite', code, notes, unloaded: [] };
}

const isRefusal = (error: unknown): error is GpuError =>
  isGpuError(error, 'COMPILE') || isGpuError(error, 'UNSUPPORTED');

/** The error of the compiler that was tried first, unless only the other could run, with why one could not. */
function combine(first: GpuError, second: GpuError): GpuError {
  if (first.code === 'COMPILE') return first;
  const [main, other] = second.code === 'COMPILE' ? [second, first] : [first, second];
  const { code, message, operation, driverError, log } = main;
  return new GpuError(code, `${message}\n${other.message}`, { operation, driverError, log, cause: other });
}

/**
 * Compiles OpenCL C for a CUDA device. The driver's compiler comes first, unless an option is NVRTC's. If one refuses,
 * the other is tried, since only the rewrite takes CUDA's own functions in such a source.
 */
export async function compileOpenClForCuda(connection: Connection, request: Request): Promise<OpenClBinary> {
  const ways = {
    async driver(): Promise<OpenClBinary> {
      const { ptx, kernels } = await compileWithDriver(connection, request);
      const notes = kernels.map(({ name, parameters, requiredBlock }) => ({
        name,
        parameters,
        requiredBlock,
      }));
      const unloaded = kernels.filter(({ parameters }) => parameters.some(({ kind }) => kind === 'object'));
      return { compiler: 'driver', code: Buffer.from(ptx), notes, unloaded };
    },
    rewrite: () => compileByRewrite(connection.traits, request),
  };
  const forced = process.env.GPU_STREAMS_OPENCL_COMPILER;
  if (forced) return ways[checkChoice('GPU_STREAMS_OPENCL_COMPILER', forced, ['driver', 'rewrite'])]();

  const { flags, warningsAreErrors } = request.options;
  const [first, second] = flags.every((flag) => OPENCL_FLAG.test(flag))
    ? [ways.driver, ways.rewrite]
    : [ways.rewrite, ways.driver];
  try {
    return await first();
  } catch (error) {
    // The two compilers warn of different things, so a second try would undo -Werror.
    if (!isRefusal(error) || (warningsAreErrors && error.code === 'COMPILE')) throw error;
    return second().catch((other) => Promise.reject(isRefusal(other) ? combine(error, other) : other));
  }
}
