import { checkFlag, checkInteger, expectation, GpuError, wrongType } from '#support';
import type { KernelEntry } from './kernel-entry.js';

/** A size along one, two or three axes. */
export type Extent = number | readonly number[];

/** How many threads a launch runs: `threads` in all, rounded up to whole blocks, or a `grid` of blocks. */
export type LaunchConfig = (
  | { threads: Extent; block?: Extent | undefined; grid?: undefined }
  | { grid: Extent; block: Extent; threads?: undefined }
) & {
  /** Sizes CUDA's `extern __shared__` array, or a last `__local` pointer that the signature leaves out. */
  dynamicSharedBytes?: number | undefined;
  /** Runs exactly `threads`, with a block that divides it, so the kernel need not check its bounds. */
  exact?: boolean | undefined;
  /** On CUDA, runs all blocks at once, so that the whole grid may synchronize. */
  cooperative?: boolean | undefined;
  /** On CUDA from sm_90, the blocks in a thread block cluster. It must divide the grid. */
  cluster?: Extent | undefined;
};

/** Where each part stands in the header of a `gpu::LaunchRecord`. */
const [KERNEL, GRID, BLOCK, SHARED_BYTES] = [0, 1, 4, 7];

const AXES = [0, 1, 2];
const MAX_GRID = [2 ** 31 - 1, 65_535, 65_535];
const MAX_CLUSTER = 16;
const GRID_NAMES = ['the blocks along x', 'the blocks along y', 'the blocks along z'];
/** By number of axes. Fixed, since some drivers compile a kernel again for each new block size. */
const DEFAULT_BLOCKS = [[256], [16, 16], [8, 8, 4]];

function along(axis: number, name: string, extent: unknown, min: number, max: number): number {
  if (!Array.isArray(extent)) return axis === 0 ? checkInteger(name, extent, min, max) : 1;
  if (extent.length < 1 || extent.length > 3)
    throw new RangeError(expectation(name, 'one to three sizes', extent));
  return axis < extent.length ? checkInteger(name, extent[axis], min, max) : 1;
}

function defaultBlock(
  { info }: KernelEntry,
  threads: Extent | undefined,
  exact: boolean,
): Extent | undefined {
  if (info.requiredBlock[0] > 0) return info.requiredBlock;
  if (threads === undefined) return undefined;
  const usual = DEFAULT_BLOCKS[Array.isArray(threads) ? threads.length - 1 : 0];
  const block = usual && info.maxBlockThreads >= 256 ? usual : [Math.min(info.maxBlockThreads, 32)];
  if (!exact) return block;
  return block.map((limit, axis) => {
    const count = along(axis, 'threads', threads, 0, Number.MAX_SAFE_INTEGER);
    let size = limit;
    while (count % size !== 0) size--;
    return size;
  });
}

/** The addon's kernel for a cooperative launch, or for one in clusters. */
function specialKernel(
  kernel: KernelEntry,
  words: number[],
  cooperative: boolean,
  cluster: Extent | undefined,
): number {
  const { info, traits, capabilities } = kernel.connection;
  if (!capabilities.loadsBinaries || (cluster !== undefined && traits.architecture < 90)) {
    const needed =
      cluster === undefined ? 'A cooperative launch needs CUDA' : 'A cluster needs CUDA and sm_90 or later';
    throw new GpuError('UNSUPPORTED', `${needed}, and this is ${info.id} (${info.name})`, {
      operation: 'launch',
    });
  }
  const sizes =
    cluster === undefined ? [] : AXES.map((axis) => along(axis, 'cluster', cluster, 1, MAX_CLUSTER));
  const grid = words.slice(GRID, BLOCK);
  if (sizes.some((size, axis) => (grid[axis] as number) % size !== 0))
    throw new RangeError(expectation('cluster', `sizes that divide the grid, ${grid.join(' x ')}`, cluster));
  return kernel.idFor(cooperative, sizes);
}

/** Checks a launch size, and gives the header of its `gpu::LaunchRecord`. */
function headerOf(kernel: KernelEntry, config: Settings): number[] {
  const { threads, grid, cluster } = config;
  const { info, connection } = kernel;
  const exact = checkFlag('exact', config.exact, false);
  const block = config.block === undefined ? defaultBlock(kernel, threads, exact) : config.block;
  const words = [kernel.id, 0, 0, 0, 0, 0, 0, 0];
  let blockThreads = 1;
  for (let axis = 0; axis < 3; axis++) {
    const size = along(axis, 'block', block, 1, connection.traits.maxBlock[axis] as number);
    // An OpenCL driver refuses such a launch itself, which fails its event.
    if (connection.info.backend === 'cuda' && info.requiredBlock[0] > 0 && size !== info.requiredBlock[axis])
      throw new RangeError(
        expectation('block', `what ${info.name} requires, ${info.requiredBlock.join(' x ')}`, block),
      );
    const blocks =
      threads === undefined
        ? along(axis, 'grid', grid, 0, Number.MAX_SAFE_INTEGER)
        : along(axis, 'threads', threads, 0, Number.MAX_SAFE_INTEGER) / size;
    if (exact && !Number.isInteger(blocks))
      throw new RangeError(`Exactly ${threads} threads cannot run in whole blocks of ${block}`);
    words[GRID + axis] = checkInteger(
      GRID_NAMES[axis] as string,
      Math.ceil(blocks),
      0,
      MAX_GRID[axis] as number,
    );
    words[BLOCK + axis] = size;
    blockThreads *= size;
  }
  checkInteger('the threads in a block', blockThreads, 1, info.maxBlockThreads);
  words[SHARED_BYTES] = checkInteger(
    'dynamicSharedBytes',
    config.dynamicSharedBytes,
    0,
    info.maxDynamicSharedBytes,
  );
  const cooperative = checkFlag('cooperative', config.cooperative, false);
  if (cooperative || cluster !== undefined)
    words[KERNEL] = specialKernel(kernel, words, cooperative, cluster);
  return words;
}

/** A launch's config, each field of which has been read once. */
interface Settings {
  threads: Extent | undefined;
  grid: Extent | undefined;
  block: Extent | undefined;
  dynamicSharedBytes: number;
  exact: boolean | undefined;
  cooperative: boolean | undefined;
  cluster: Extent | undefined;
}

/** A launch size that has been checked for one kernel. */
export class Geometry {
  /** The header of a `gpu::LaunchRecord`. */
  readonly words: number[];
  readonly hasThreads: boolean;
  readonly #settings: Settings;

  /** A kernel is mostly launched at the size it had last time, which needs no second check. */
  static of(kernel: KernelEntry, config: LaunchConfig): Geometry {
    if (typeof config !== 'object' || config === null) throw notALaunchSize(config);
    const { threads, grid, block, dynamicSharedBytes = 0, exact, cooperative, cluster } = config;
    const last = kernel.lastGeometry;
    if (last !== undefined) {
      const was = last.#settings;
      const sameSize = threads === was.threads && grid === was.grid && block === was.block;
      const sameMode = exact === was.exact && cooperative === was.cooperative && cluster === was.cluster;
      if (sameSize && sameMode && dynamicSharedBytes === was.dynamicSharedBytes) return last;
    }
    if ((threads === undefined) === (grid === undefined)) throw notALaunchSize(config);
    const settings = { threads, grid, block, dynamicSharedBytes, exact, cooperative, cluster };
    const geometry = new Geometry(headerOf(kernel, settings), settings);
    const mutable =
      Array.isArray(threads) || Array.isArray(grid) || Array.isArray(block) || Array.isArray(cluster);
    if (!mutable) kernel.lastGeometry = geometry;
    return geometry;
  }

  private constructor(words: number[], settings: Settings) {
    this.words = words;
    this.hasThreads = words[GRID] !== 0 && words[GRID + 1] !== 0 && words[GRID + 2] !== 0;
    this.#settings = settings;
  }

  get sharedBytes(): number {
    return this.words[SHARED_BYTES] as number;
  }

  withSharedBytes(bytes: number): Geometry {
    return new Geometry([...this.words.slice(0, SHARED_BYTES), bytes], this.#settings);
  }
}

function notALaunchSize(config: unknown): TypeError {
  return wrongType('the launch size', '{ threads, block? } or { grid, block }', config);
}
