import { checkInteger } from '../checks.js';
import { expectation } from '../errors.js';
import type { KernelEntry } from '../kernel.js';

/** A size along one, two or three axes. */
export type Extent = number | readonly number[];

/** How many threads a launch runs: `threads` in all, rounded up to whole blocks, or a `grid` of blocks. */
export type LaunchConfig = (
  | { threads: Extent; block?: Extent | undefined; grid?: undefined }
  | { grid: Extent; block: Extent; threads?: undefined }
) & {
  /** Sizes CUDA's `extern __shared__` array, or an OpenCL C kernel's last parameter if that is a `__local` pointer. */
  dynamicSharedBytes?: number | undefined;
};

const MAX_GRID = [2 ** 31 - 1, 65_535, 65_535];
const GRID_NAMES = ['the blocks along x', 'the blocks along y', 'the blocks along z'];
/** By number of axes. Fixed, since some drivers compile a kernel again for each new block size. */
const DEFAULT_BLOCKS = [[256], [16, 16], [8, 8, 4]];

function along(axis: number, name: string, extent: unknown, min: number, max: number): number {
  if (!Array.isArray(extent)) return axis === 0 ? checkInteger(name, extent, min, max) : 1;
  if (extent.length < 1 || extent.length > 3)
    throw new RangeError(expectation(name, 'one to three sizes', extent));
  return axis < extent.length ? checkInteger(name, extent[axis], min, max) : 1;
}

function defaultBlock({ info }: KernelEntry, threads: Extent): Extent {
  if (info.requiredBlock[0] > 0) return info.requiredBlock;
  const block = DEFAULT_BLOCKS[Array.isArray(threads) ? threads.length - 1 : 0];
  return block && info.maxBlockThreads >= 256 ? block : Math.min(info.maxBlockThreads, 32);
}

/** @internal Checks `config` and writes words 1 to 7 of a launch record. False if there are no threads to run. */
export function writeGeometry(words: number[], kernel: KernelEntry, config: LaunchConfig): boolean {
  if (
    typeof config !== 'object' ||
    config === null ||
    (config.threads === undefined) === (config.grid === undefined)
  ) {
    throw new TypeError(expectation('the launch size', '{ threads, block? } or { grid, block }', config));
  }
  const { threads, grid, dynamicSharedBytes = 0 } = config;
  const { info, context } = kernel;
  const block =
    config.block === undefined && threads !== undefined ? defaultBlock(kernel, threads) : config.block;
  let blockThreads = 1;
  let anyBlocks = true;
  for (let axis = 0; axis < 3; axis++) {
    const size = along(axis, 'block', block, 1, context.traits.maxBlock[axis] as number);
    const blocks =
      threads === undefined
        ? along(axis, 'grid', grid, 0, Number.MAX_SAFE_INTEGER)
        : Math.ceil(along(axis, 'threads', threads, 0, Number.MAX_SAFE_INTEGER) / size);
    words[1 + axis] = checkInteger(GRID_NAMES[axis] as string, blocks, 0, MAX_GRID[axis] as number);
    words[4 + axis] = size;
    blockThreads *= size;
    anyBlocks &&= blocks > 0;
  }
  checkInteger('the threads in a block', blockThreads, 1, info.maxBlockThreads);
  words[7] = checkInteger('dynamicSharedBytes', dynamicSharedBytes, 0, info.maxDynamicSharedBytes);
  return anyBlocks;
}
