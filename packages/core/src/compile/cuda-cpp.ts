import { isGpuError } from '#support';
import { compilers } from '../driver/compilers.js';
import { cached, fileStamp } from './cache.js';
import { inCompilerQueue } from './compiler-queue.js';
import { missingFrom, outsideIncludes, readsUsersFiles, withFullIncludeNames } from './includes.js';
import { openNvrtc, type Target } from './nvrtc.js';
import { directivesOf } from './options.js';
import { compileError, type Request } from './request.js';
import { standInHeaders } from './stand-in-headers.js';
import { findHeaders } from './toolkit.js';

/** What NVRTC made. */
export interface CudaBinary {
  code: Uint8Array;
  /** The symbol of each name that was to be instantiated. */
  symbols: string[];
}

const MACROS_HEADER = 'gpu-streams-options.h';
/** NVRTC's own header reads these, so they must be defined before it. */
const EARLY_MACRO = /^(_|CUDA|NDEBUG$)/;
const ARCHITECTURE_FLAG = /^(-arch|--gpu-architecture)\b/;

/** Compiles CUDA C++ with NVRTC, or takes the result from the cache. It needs no device. */
export async function compileCudaCpp(
  target: Target,
  request: Request,
  instantiate: readonly string[] = [],
): Promise<CudaBinary> {
  const { source, options } = request;
  const nvrtc = await openNvrtc(target);
  const outside = outsideIncludes(request);
  const readsFiles = await readsUsersFiles(request);
  const toolkit = outside.length > 0 || readsFiles ? await findHeaders(nvrtc.path, nvrtc.major) : undefined;

  const early = options.macros.filter(({ name }) => EARLY_MACRO.test(name));
  const late = options.macros.filter((macro) => !early.includes(macro));
  const headers = new Map([
    ...(await standInHeaders(await missingFrom(options.folders, outside), toolkit)),
    ...withFullIncludeNames(request.headers),
    [MACROS_HEADER, directivesOf(late)],
  ]);
  const flags = [
    ...(options.flags.some((flag) => ARCHITECTURE_FLAG.test(flag)) ? [] : [nvrtc.architectureOption]),
    ...early.map(({ name, value }) => (value === undefined ? `-U${name}` : `-D${name}=${value}`)),
    `--pre-include=${MACROS_HEADER}`,
    ...options.flags,
    ...[...options.folders, ...(toolkit?.folders ?? [])].map((folder) => `-I${folder}`),
  ];
  const input = [source, flags, [...headers.keys()], [...headers.values()], instantiate] as const;

  const stamps = await Promise.all([nvrtc.path, ...(toolkit ? [toolkit.versionFile] : [])].map(fileStamp));
  return cached(readsFiles ? undefined : [stamps, input, options.warningsAreErrors], async () => {
    const { code, log, symbols } = await inCompilerQueue(() =>
      compilers().compileCuda(nvrtc.path, ...input),
    ).catch((error) => {
      if (!toolkit && isGpuError(error, 'COMPILE') && error.log?.includes('cannot open source file'))
        error.message += `No headers of CUDA ${nvrtc.major} were found. To use them, set CUDA_PATH to a toolkit.`;
      throw error;
    });
    // NVRTC has no option for this. The toolkit's own warnings are not the user's to mend.
    const isOwn = (line: string) => !toolkit?.folders.some((folder) => line.startsWith(folder));
    if (options.warningsAreErrors && log.match(/^.*: warning\b/gm)?.some(isOwn))
      throw compileError(`${log}(-Werror makes this an error)`);
    return { code, symbols };
  });
}
