import { checkFlag, checkInteger, expectation, GpuError, unknownKey, wrongType } from '#support';
import { remainderWord } from '../compile/partial-blocks.js';
import type { KernelEntry } from './kernel-entry.js';

/** A size along one, two or three axes. */
export type Extent = number | readonly number[];

/** How many threads a launch runs: `threads` in all, or a `grid` of blocks. */
export type LaunchConfig = (
  | { threads: Extent; block?: Extent | undefined; grid?: undefined }
  | { grid: Extent; block: Extent; threads?: undefined }
) & {
  /** Sizes CUDA's `extern __shared__` array. */
  dynamicSharedBytes?: number | undefined;
  /** Whether exactly `threads` run, rather than whole blocks. True by default for OpenCL C, and false for CUDA C++. */
  exact?: boolean | undefined;
  /** On CUDA, runs all blocks at once, so that the whole grid may synchronize. */
  cooperative?: boolean | undefined;
  /** On CUDA from sm_90, the blocks in a thread block cluster. It must divide the grid. */
  cluster?: Extent | undefined;
};

/** Where each part stands in the header of a `gpu::LaunchRecord`. */
const [KERNEL, GRID, BLOCK, SHARED_BYTES] = [0, 1, 4, 7];

const KEYS = ['threads', 'grid', 'block', 'dynamicSharedBytes', 'exact', 'cooperative', 'cluster'];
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

/** With `divides`, it is the largest within the usual size that divides `threads`. */
function defaultBlock(
  { info }: KernelEntry,
  threads: Extent | undefined,
  divides: boolean,
): Extent | undefined {
  if (info.requiredBlock[0] > 0) return info.requiredBlock;
  if (threads === undefined) return undefined;
  const usual = DEFAULT_BLOCKS[Array.isArray(threads) ? threads.length - 1 : 0];
  const block = usual && info.maxBlockThreads >= 256 ? usual : [Math.min(info.maxBlockThreads, 32)];
  if (!divides) return block;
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
  const isOpenCl = info.isGroupFree !== undefined;
  const exact = checkFlag('exact', config.exact, isOpenCl);
  const mayEndInPart =
    info.isGroupFree === true && info.requiredBlock[0] === 0 && !(config.exact && config.block !== undefined);
  const block =
    config.block === undefined ? defaultBlock(kernel, threads, exact && !mayEndInPart) : config.block;
  const remainders = [0, 0, 0];
  const words = [kernel.id, 0, 0, 0, 0, 0, 0, 0];
  let blockThreads = 1;
  for (let axis = 0; axis < 3; axis++) {
    const size = along(axis, 'block', block, 1, connection.traits.maxBlock[axis] as number);
    if (info.requiredBlock[0] > 0 && size !== info.requiredBlock[axis])
      throw new RangeError(
        expectation('block', `what ${info.name} requires, ${info.requiredBlock.join(' x ')}`, block),
      );
    const count = along(
      axis,
      threads === undefined ? 'grid' : 'threads',
      threads ?? grid,
      0,
      Number.MAX_SAFE_INTEGER,
    );
    const blocks = threads === undefined ? count : count / size;
    if (exact && !Number.isInteger(blocks)) {
      if (!mayEndInPart) throw notWholeBlocks(threads, block);
      remainders[axis] = count % size;
    }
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
  if (isOpenCl && config.dynamicSharedBytes > 0)
    throw new TypeError(
      'dynamicSharedBytes is for CUDA C++. OpenCL C takes the size of a __local pointer as its argument',
    );
  if (remainders.some(Boolean))
    words[SHARED_BYTES] = remainderWord(remainders, words.slice(BLOCK, SHARED_BYTES));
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
  /** How many launches the driver gets. */
  readonly load: number;
  readonly #settings: Settings;

  /** A kernel is mostly launched at the size it had last time, which needs no second check. */
  static of(kernel: KernelEntry, config: LaunchConfig): Geometry {
    if (typeof config !== 'object' || config === null) throw notALaunchSize(config);
    for (const key in config)
      if (key !== 'threads' && key !== 'grid' && key !== 'block') checkKey(config, key);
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
    const words = headerOf(kernel, settings);
    const isSplit = !kernel.connection.capabilities.loadsBinaries && words[SHARED_BYTES] !== 0;
    const geometry = new Geometry(words, settings, isSplit ? 2 ** [threads].flat().length : 1);
    const mutable =
      Array.isArray(threads) || Array.isArray(grid) || Array.isArray(block) || Array.isArray(cluster);
    if (!mutable) kernel.lastGeometry = geometry;
    return geometry;
  }

  private constructor(words: number[], settings: Settings, load: number) {
    this.words = words;
    this.load = load;
    this.hasThreads = words[GRID] !== 0 && words[GRID + 1] !== 0 && words[GRID + 2] !== 0;
    this.#settings = settings;
  }

  withSharedBytes(bytes: number): Geometry {
    return new Geometry([...this.words.slice(0, SHARED_BYTES), bytes], this.#settings, this.load);
  }
}

function checkKey(config: Record<string, unknown>, key: string): void {
  if (!KEYS.includes(key) && config[key] !== undefined) throw unknownKey('the launch size', key, KEYS);
}

function notWholeBlocks(threads: unknown, block: unknown): RangeError {
  return new RangeError(
    `Exactly ${threads} threads cannot run in whole blocks of ${block}. If the kernel checks its bounds, give exact: false to round up`,
  );
}

function notALaunchSize(config: unknown): TypeError {
  return wrongType('the launch size', '{ threads, block? } or { grid, block }', config);
}
