import { checkInteger, expectation } from '#support';
import type { KernelEntry } from './kernel-entry.js';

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

/** A launch size that has been checked for one kernel. */
export class Geometry {
  /** The grid, the block and the shared bytes, as in a `gpu::LaunchRecord`. */
  readonly words = [0, 0, 0, 0, 0, 0, 0];
  readonly hasThreads: boolean;
  readonly #threads: unknown;
  readonly #grid: unknown;
  readonly #block: unknown;

  /** A kernel is mostly launched at the size it had last time, which needs no second check. */
  static of(kernel: KernelEntry, config: LaunchConfig): Geometry {
    if (typeof config !== 'object' || config === null) throw notALaunchSize(config);
    const { threads, grid, block, dynamicSharedBytes = 0 } = config;
    const last = kernel.lastGeometry;
    if (last?.is(threads, grid, block, dynamicSharedBytes)) return last;
    if ((threads === undefined) === (grid === undefined)) throw notALaunchSize(config);
    const geometry = new Geometry(kernel, threads, grid, block, dynamicSharedBytes);
    const mutable = Array.isArray(threads) || Array.isArray(grid) || Array.isArray(block);
    if (!mutable) kernel.lastGeometry = geometry;
    return geometry;
  }

  private constructor(
    kernel: KernelEntry,
    threads: Extent | undefined,
    grid: Extent | undefined,
    givenBlock: Extent | undefined,
    sharedBytes: number,
  ) {
    const { info, connection } = kernel;
    const { words } = this;
    const block =
      givenBlock === undefined && threads !== undefined ? defaultBlock(kernel, threads) : givenBlock;
    let blockThreads = 1;
    for (let axis = 0; axis < 3; axis++) {
      const size = along(axis, 'block', block, 1, connection.traits.maxBlock[axis] as number);
      const blocks =
        threads === undefined
          ? along(axis, 'grid', grid, 0, Number.MAX_SAFE_INTEGER)
          : Math.ceil(along(axis, 'threads', threads, 0, Number.MAX_SAFE_INTEGER) / size);
      words[axis] = checkInteger(GRID_NAMES[axis] as string, blocks, 0, MAX_GRID[axis] as number);
      words[3 + axis] = size;
      blockThreads *= size;
    }
    checkInteger('the threads in a block', blockThreads, 1, info.maxBlockThreads);
    words[6] = checkInteger('dynamicSharedBytes', sharedBytes, 0, info.maxDynamicSharedBytes);
    this.hasThreads = words[0] !== 0 && words[1] !== 0 && words[2] !== 0;
    this.#threads = threads;
    this.#grid = grid;
    this.#block = givenBlock;
  }

  private is(threads: unknown, grid: unknown, block: unknown, sharedBytes: number): boolean {
    return (
      threads === this.#threads &&
      grid === this.#grid &&
      block === this.#block &&
      sharedBytes === this.words[6]
    );
  }
}

function notALaunchSize(config: unknown): TypeError {
  return new TypeError(expectation('the launch size', '{ threads, block? } or { grid, block }', config));
}
