import { isAbsolute, normalize } from 'node:path';
import {
  checkArray,
  checkChoice,
  checkOptions,
  GpuError,
  isArrayOf,
  isObject,
  show,
  wrongType,
} from '#support';
import { loadProgram, type NativeProgram, type NativeVariable } from '../driver/compilers.js';
import type { Connection } from '../driver/connection.js';
import type { Language } from '../driver/device-info.js';
import { inCompilerQueue } from './compiler-queue.js';
import { describeCudaKernel, sourceName } from './cpp-names.js';
import { compileCudaCpp } from './cuda-cpp.js';
import type { KernelDescription } from './description.js';
import { findGroupFreeKernels } from './group-use.js';
import { checkImage, variablesOf } from './image.js';
import { buildOpenCl } from './opencl-build.js';
import { compileOpenClForCuda } from './opencl-on-cuda.js';
import { checkText, parseOptions } from './options.js';
import { OPENCL_PREAMBLE } from './partial-blocks.js';
import type { Request } from './request.js';

/** The options of `device.compile`. */
export interface CompileOptions {
  /** By default `opencl` if the source declares a `__kernel` or `kernel`, and otherwise `cuda`. */
  language?: Language | undefined;
  /** For the compiler, such as `['-DTILE=16', '-Werror']`, or the same in one string. */
  options?: string | readonly string[] | undefined;
  /** The text of files for `#include`, by their names. */
  headers?: Readonly<Record<string, string>> | undefined;
  /** Kernel templates of CUDA C++ to compile, such as `['gemm<32>']`. */
  instantiate?: readonly string[] | undefined;
}

/**
 * What compiled a program: the `driver`'s own compiler of OpenCL C, `nvrtc` from CUDA C++, or NVRTC after a `rewrite`
 * of OpenCL C.
 */
export type Compiler = 'driver' | 'nvrtc' | 'rewrite';

/** A program that a device has loaded. */
export interface LoadedProgram {
  id: number;
  compiler: Compiler | undefined;
  /** In the addon's order. Those that cannot be launched may come after them. */
  kernels: KernelDescription[];
  variables: NativeVariable[];
}

const OPENCL_KERNEL = /\b__kernel\b|\bkernel\s+(void|__attribute__)\b|\bvoid\s+kernel\s+\w+\s*\(/;

function checkHeaders(headers: unknown = {}): Map<string, string> {
  if (!isObject(headers) || Symbol.iterator in headers)
    throw wrongType('headers', 'an object of texts', headers);
  return new Map(
    Object.entries(headers).map(([name, text]) => {
      const path = normalize(checkText("a header's name", name));
      if (isAbsolute(path) || /^\.\.?(\/|$)|\/$/.test(path))
        throw wrongType("a header's name", "a relative one, like 'lib/name.h'", name);
      return [path, checkText(`the header ${show(name)}`, text)];
    }),
  );
}

function needsCuda(what: string, { info }: Connection, operation: string, advice = ''): GpuError {
  return new GpuError('UNSUPPORTED', `${what} a CUDA device, and this is ${info.id}${advice}`, { operation });
}

async function loadInTurn(
  connection: Connection,
  code: Uint8Array,
  options = '',
  variables: string[] = [],
): Promise<NativeProgram> {
  const loaded = await inCompilerQueue(() => loadProgram(connection, code, options, variables));
  connection.assertUsable('compile');
  return loaded;
}

async function loadOnCuda(
  connection: Connection,
  code: Uint8Array,
  compiler?: Compiler,
): Promise<LoadedProgram> {
  // The variables of OpenCL C are constants, which its compilers copy into the code.
  const symbols = compiler === 'driver' || compiler === 'rewrite' ? [] : variablesOf(code);
  const { id, kernels, variables } = await loadInTurn(connection, code, '', symbols);
  return {
    id,
    compiler,
    kernels: kernels.map(describeCudaKernel),
    variables: variables.map((variable) => ({ ...variable, name: sourceName(variable.name) })),
  };
}

async function openClOnOpenCl(connection: Connection, request: Request): Promise<LoadedProgram> {
  const build = (source: string, options: string) => loadInTurn(connection, Buffer.from(source), options);
  const discard = ({ id }: NativeProgram) => connection.discard([id]);
  const { built, kernels } = await buildOpenCl(
    { build, discard, preamble: OPENCL_PREAMBLE, strict: true },
    request,
  );
  connection.assertUsable('compile');
  return { id: built.id, compiler: 'driver', kernels, variables: [] };
}

async function openClOnCuda(connection: Connection, request: Request): Promise<LoadedProgram> {
  const { code, compiler, notes, unloaded } = await compileOpenClForCuda(connection, request);
  const program = await loadOnCuda(connection, code, compiler);
  const kernels = program.kernels.map((kernel) => ({
    ...kernel,
    ...notes.find(({ name }) => name === kernel.name),
  }));
  const missing = unloaded.filter((other) => !kernels.some(({ name }) => name === other.name));
  return { ...program, kernels: [...kernels, ...missing] };
}

async function compileOpenCl(connection: Connection, request: Request): Promise<LoadedProgram> {
  const isGroupFree = await findGroupFreeKernels(request);
  connection.assertUsable('compile');
  const program = await (connection.capabilities.loadsBinaries ? openClOnCuda : openClOnOpenCl)(
    connection,
    request,
  );
  const kernels = program.kernels.map((kernel) => ({
    ...kernel,
    isGroupFree: isGroupFree(kernel.name) && kernel.parameters.every(({ kind }) => kind !== 'local'),
  }));
  return { ...program, kernels };
}

async function cudaOnCuda(
  connection: Connection,
  request: Request,
  instantiate: string[],
): Promise<LoadedProgram> {
  const { code, symbols } = await compileCudaCpp(connection.traits, request, instantiate);
  const program = await loadOnCuda(connection, code, 'nvrtc');
  const kernels = program.kernels.map((kernel) => {
    const given = instantiate.filter((_, index) => symbols[index] === kernel.symbol);
    return { ...kernel, name: given[0] ?? kernel.name, aliases: [...given, kernel.name, ...kernel.aliases] };
  });
  return { ...program, kernels };
}

export async function compile(
  connection: Connection,
  given: string,
  options: CompileOptions | undefined,
): Promise<LoadedProgram> {
  connection.assertUsable('compile');
  const source = checkText('the source', given);
  const settings = checkOptions('compile', options, ['language', 'options', 'headers', 'instantiate']);
  const headers = checkHeaders(settings.headers);
  const {
    language = OPENCL_KERNEL.test(source) ? 'opencl' : 'cuda',
    options: flags = [],
    instantiate = [],
  } = settings;
  const isOpenCl = checkChoice('language', language, ['opencl', 'cuda']) === 'opencl';
  const request = { source, headers, options: parseOptions(flags, isOpenCl) };
  const names = Array.from(checkArray('instantiate', instantiate), (name) =>
    checkText('each of instantiate', name),
  );
  const onCuda = connection.capabilities.loadsBinaries;

  if (isOpenCl && names.length > 0)
    throw new TypeError('instantiate is for CUDA C++, and this source is OpenCL C');
  if (isOpenCl) return compileOpenCl(connection, request);
  if (!onCuda)
    throw needsCuda('CUDA C++ needs', connection, 'compile', '. OpenCL C, with __kernel, runs on both');
  return cudaOnCuda(connection, request, names);
}

export async function load(connection: Connection, code: Uint8Array | string): Promise<LoadedProgram> {
  connection.assertUsable('load');
  if (typeof code !== 'string' && !isArrayOf('u8', code))
    throw wrongType('code', 'a Uint8Array or a string', code);
  if (!connection.capabilities.loadsBinaries) throw needsCuda('PTX and cubins need', connection, 'load');
  return loadOnCuda(connection, checkImage(Buffer.from(code)));
}
