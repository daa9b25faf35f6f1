import { GpuError, isGpuError, messageOf } from '#support';
import { compilers, runOnce } from '../driver/compilers.js';
import type { Connection } from '../driver/connection.js';
import { cached, fileStamp } from './cache.js';
import { inCompilerQueue } from './compiler-queue.js';
import { checkConventions, PROBE_SOURCE } from './conventions.js';
import type { KernelDescription } from './description.js';
import { readsUsersFiles } from './includes.js';
import { buildOpenCl } from './opencl-build.js';
import { CUDA_GLOBAL_SIZE } from './partial-blocks.js';
import { adaptPtx } from './ptx.js';
import type { Request } from './request.js';

/** OpenCL C, compiled for CUDA by the driver. */
export interface DriverBinary {
  ptx: string;
  kernels: KernelDescription[];
}

/** Part of the cache's key. Raise it when the same request would give another {@link DriverBinary}. */
const FORMAT = 4;

/** The driver's own `get_global_size` counts whole blocks, and overflows at 2^31 work-items. */
const PREAMBLE = `size_t __gpu_streams_global_size(uint d) { ${CUDA_GLOBAL_SIZE} }
#define get_global_size __gpu_streams_global_size
`;

/** The open compiler of each card, by its UUID. */
const sessions = new Map<string, { compiler: Promise<number>; users: number }>();
/** The drivers and architectures whose conventions have been checked. Their entries in the cache all come after that. */
const verdicts = new Map<string, Promise<void>>();

function unavailable(cause: unknown): GpuError {
  const message = `The NVIDIA driver's OpenCL compiler cannot be used: ${messageOf(cause)}`;
  return new GpuError('UNSUPPORTED', message, { operation: 'compile', cause });
}

/**
 * Lends the card's compiler to `use`. It holds half a gigabyte of device memory, so compiles that overlap share it,
 * and the last one closes it before it resolves.
 */
export async function withNvidiaCompiler<T>(
  uuid: Uint8Array,
  use: (compiler: number) => Promise<T>,
): Promise<T> {
  const key = String(uuid);
  const session = sessions.get(key) ?? { compiler: compilers().openNvidiaCompiler(uuid), users: 0 };
  sessions.set(key, session);
  session.users++;
  const opened = session.compiler.catch((error) => Promise.reject(unavailable(error)));
  try {
    return await use(await opened);
  } finally {
    if (--session.users === 0) {
      sessions.delete(key);
      await opened.then(compilers().closeNvidiaCompiler, () => {});
    }
  }
}

async function verify(connection: Connection, compiler: number, key: string): Promise<void> {
  const check = async () => {
    const { ptx } = await compilers().compileOpenCl(compiler, PROBE_SOURCE, '');
    await checkConventions((record, bytes) => runOnce(connection, Buffer.from(adaptPtx(ptx)), record, bytes));
  };
  const known = verdicts.get(key);
  const verdict = known ?? check();
  verdicts.set(key, verdict);
  try {
    await verdict;
  } catch (error) {
    if (isGpuError(error, 'COMPILE') || isGpuError(error, 'UNSUPPORTED')) throw unavailable(error);
    // Any other failure, such as a closed device, says nothing of the compiler, and belongs to the device that met it.
    if (verdicts.get(key) === verdict) verdicts.delete(key);
    if (!known) throw error;
    await verify(connection, compiler, key);
  }
}

/**
 * Compiles OpenCL C to PTX for CUDA with the driver's compiler, or takes the result from the cache.
 *
 * @throws `UNSUPPORTED` if that compiler is missing or cannot start, and `COMPILE` for bad code.
 */
export async function compileWithDriver(connection: Connection, given: Request): Promise<DriverBinary> {
  const { uuid, architecture, driverVersion } = connection.traits;
  const library = await compilers()
    .findNvidiaCompiler()
    .catch((error) => Promise.reject(unavailable(error)));
  const driver = [await fileStamp(library), driverVersion, architecture].join(' ');
  // OpenCL allows a less exact division and square root than CUDA and other devices give.
  const relaxed = given.options.flags.some((flag) =>
    /^-cl-(fast-relaxed-math|unsafe-math-optimizations)$/.test(flag),
  );
  const flags = [...(relaxed ? [] : ['-cl-fp32-correctly-rounded-divide-sqrt']), ...given.options.flags];
  const request = { ...given, options: { ...given.options, flags } };
  const key = [FORMAT, driver, request.source, [...request.headers], request.options];

  return cached((await readsUsersFiles(request)) ? undefined : key, () =>
    withNvidiaCompiler(uuid, async (compiler) => {
      await verify(connection, compiler, driver);
      const build = (source: string, options: string) =>
        inCompilerQueue(() => compilers().compileOpenCl(compiler, source, options));
      const { built, kernels } = await buildOpenCl(
        { build, discard() {}, preamble: PREAMBLE, strict: false },
        request,
      );
      return { ptx: adaptPtx(built.ptx), kernels };
    }),
  );
}
