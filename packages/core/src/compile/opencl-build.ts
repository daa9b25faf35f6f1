import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { GpuError, isGpuError } from '#support';
import type { NativeKernelInfo } from '../driver/compilers.js';
import type { KernelDescription } from './description.js';
import { readsUsersFiles } from './includes.js';
import { describeOpenClKernels } from './opencl-types.js';
import { directivesOf } from './options.js';
import { type Request, SOURCE_NAME } from './request.js';

/** An OpenCL driver's compiler: the device's own, or NVIDIA's on behalf of CUDA. */
export interface OpenClCompiler<Built extends { kernels: NativeKernelInfo[] }> {
  build(source: string, options: string): Promise<Built>;
  /** Frees what `build` made. */
  discard(built: Built): void;
  /** Lines to put before the source. */
  preamble: string;
  /** Whether a signature must match a built-in type exactly. */
  strict: boolean;
}

const hasSpace = (path: string) => /\s/.test(path);

/**
 * Gives `use` the folders to include from. An OpenCL compiler takes headers only as files, and PoCL takes no path with
 * a space, so such files and links are put in a folder that lasts as long as `use`.
 */
async function withIncludeFolders<T>(
  { headers, options: { folders } }: Request,
  use: (folders: string[], headerFolder?: string) => Promise<T>,
): Promise<T> {
  if (headers.size === 0 && !folders.some(hasSpace)) return use(folders);
  const root = await mkdtemp(join(tmpdir(), 'gpu-streams-'));
  try {
    const headerFolder = join(root, 'headers');
    for (const [name, text] of headers) {
      await mkdir(dirname(join(headerFolder, name)), { recursive: true });
      await writeFile(join(headerFolder, name), text);
    }
    const paths = [headerFolder];
    for (const [index, folder] of folders.entries()) {
      paths.push(hasSpace(folder) ? join(root, `${index}`) : folder);
      if (hasSpace(folder)) await symlink(resolve(folder), join(root, `${index}`));
    }
    return await use(paths, headerFolder);
  } finally {
    await rm(root, { recursive: true, force: true });
  }
}

/** Gives a log the source's own line numbers, which NVIDIA's compiler reports without regard to `#line`. */
function withUsersLines(error: GpuError, preambleLines: number, headerFolder: string | undefined): GpuError {
  const tidy = (text = '') =>
    text
      .replace(/<kernel>:(\d+)/g, (_, line) => `${SOURCE_NAME}:${Math.max(line - preambleLines, 0)}`)
      .replace(/^.*is a kernel, so overriding noinline attribute.*\n/gm, '')
      .replaceAll(headerFolder ? `${headerFolder}/` : '\0', '');
  const { operation, driverError } = error;
  return new GpuError('COMPILE', tidy(error.message), { operation, driverError, log: tidy(error.log) });
}

/** Builds OpenCL C, and describes its kernels with their typedefs resolved. */
export async function buildOpenCl<Built extends { kernels: NativeKernelInfo[] }>(
  compiler: OpenClCompiler<Built>,
  request: Request,
): Promise<{ built: Built; kernels: KernelDescription[] }> {
  const { macros, flags, warningsAreErrors } = request.options;
  const preamble = `${compiler.preamble}${directivesOf(macros)}#line 1 "${SOURCE_NAME}"\n`;
  // NVIDIA's own cache goes by the source's text, so it would miss a change to an included file, and the warnings.
  const unique = warningsAreErrors || (await readsUsersFiles(request)) ? `\n\n// ${randomUUID()}\n` : '';
  const source = preamble + request.source + unique;

  return withIncludeFolders(request, async (paths, headerFolder) => {
    const options = [...flags, ...paths.map((path) => (hasSpace(path) ? `-I "${path}"` : `-I ${path}`))].join(
      ' ',
    );
    const built = await compiler
      .build(source, warningsAreErrors ? `${options} -Werror` : options)
      .catch((error) => {
        throw isGpuError(error, 'COMPILE')
          ? withUsersLines(error, preamble.split('\n').length - 1, headerFolder)
          : error;
      });
    const rebuild = async (suffix: string) => {
      const probe = await compiler.build(source + suffix, `${options} -w`);
      compiler.discard(probe);
      return probe.kernels;
    };
    try {
      return { built, kernels: await describeOpenClKernels(built.kernels, rebuild, compiler.strict) };
    } catch (error) {
      compiler.discard(built);
      throw error;
    }
  });
}
