declare const kind: unique symbol;

/** Bytes that rows are gathered from: part of a mapped file, or anonymous memory. */
export interface Region {
  readonly [kind]: 'region';
}

/** The rows of one field, which may be spread over many regions. It keeps them alive. */
export interface RowTable {
  readonly [kind]: 'row table';
}

/** A queue of gathers that a bounded number of threads work through, oldest first. */
export interface IoThreads {
  readonly [kind]: 'ioThreads';
}

/** A function from indices to indices, which native threads can call. */
export interface IndexMap {
  readonly [kind]: 'index map';
}

/** A list of numbers that index maps can share. */
export interface Numbers {
  readonly [kind]: 'numbers';
}

/** Rows that are evenly spaced in one region. */
export interface Segment<DType extends string = string> {
  region: Region;
  /** Where the first row starts, in bytes. */
  offset: number;
  rows: number;
  /** Bytes from the start of one row to the next. Less than a row, if windows overlap. */
  stride: number;
  /** The values as they are stored. */
  dtype: DType;
  bigEndian: boolean;
}

/** Rows of varying size. Row `r` is the items of `values` from the `r`th offset up to the next. All is little-endian. */
export interface ListSegment<DType extends string = string> {
  rows: number;
  /** One more than there are rows, from byte `offset` on. They are checked each time that they are read. */
  offsets: { region: Region; offset: number; dtype: 'i32' | 'i64' };
  /** `items` items, from byte `offset` on. */
  values: { region: Region; offset: number; items: number; dtype: DType };
}

/** Where rows of varying size go in the target of a gather. */
export interface Places {
  /** The items of each row, as `measureLists` gave them. */
  lengths: Int32Array;
  /** Where each row starts, in values. They ascend from 0. */
  starts: Float64Array;
  /** The bytes of one value, which fills what the rows leave of the target. */
  padding: Uint8Array;
}

/** The indices at positions `first`, `first + step`, ... of an order of `length`, taken through `maps` in turn. */
export interface Selection {
  length: number;
  /** Picks the permutation. Without it, the order is 0, 1, 2, ... */
  key: bigint | undefined;
  first: number;
  step: number;
  count: number;
  maps: readonly IndexMap[];
}

/** The target of a gather, and the form that rows take in it. */
export interface RowFormat {
  /** Stored values of another dtype are converted. One that does not fit fails the gather. */
  dtype: string;
  /** Values in each row. A longer row is cut, and zeros follow a shorter one. */
  width: number;
  /** The size of the target. It may reach past an array that core has mapped, as far as the mapped buffer does. */
  byteLength: number;
  /** Suits rows that the CPU will not read again. */
  bypassCache: boolean;
}

/** The part of the addon that cpp/gather implements. */
export interface GatherAddon {
  /** Maps part of a file. `fd` must stay open until this settles. `name` is for error messages. */
  mapFile(fd: number, start: number, byteLength: number, name: string): Promise<Region>;
  /** Zeroed memory, which costs nothing until it is written. */
  allocateRegion(byteLength: number, name: string): Region;
  writeRegion(region: Region, offset: number, bytes: Uint8Array): void;
  /** A row-major copy of a column-major array. */
  transposeRegion(
    region: Region,
    offset: number,
    shape: readonly number[],
    elementBytes: number,
  ): Promise<Region>;
  describeRegion(region: Region): { address: number; byteLength: number; isFile: boolean };
  /** How many of the regions' bytes are in memory. Linux counts all of a file that this user may not write. */
  residentBytes(regions: readonly Region[]): Promise<number>;
  /** Takes part of a mapped file out of the process's resident set. It stays in the page cache. */
  evictPages(region: Region, offset: number, byteLength: number): Promise<void>;

  /** Keeps a region at its address until the returned hold is released. */
  holdRegion(region: Region): number;
  /** Like `holdRegion`, and page-locks a part for CUDA's kernels. No page may be locked twice. */
  lockPages(cudaOrdinal: number, region: Region, offset: number, byteLength: number): Promise<number>;
  releaseHolds(holds: readonly number[]): Promise<void>;

  copyNumbers(values: Float64Array): Numbers;
  /** Goes round an order of `length` indices from position `first`. With a key, the order is a permutation. */
  cycleMap(length: number, key: bigint | undefined, first: number): IndexMap;
  listMap(indices: Numbers): IndexMap;
  /** An independent draw for each index, in proportion to the weights whose running totals are given. */
  drawMap(totals: Numbers, key: bigint): IndexMap;
  /** Puts parts end to end. A part's indices count from 0, go through its maps and are then moved by `offset`. */
  joinMaps(parts: readonly { count: number; maps: readonly IndexMap[]; offset: number }[]): IndexMap;
  selectedIndices(selection: Selection): Float64Array;
  /** The same off the JavaScript thread. `target` must be out of the user's reach. */
  writeIndices(selection: Selection, target: BigUint64Array): Promise<void>;
  /** Writes the positions of `keys` by ascending key, with ties in their own order, off the JavaScript thread. */
  writeAscendingOrder(keys: Int32Array, target: Uint32Array): Promise<void>;

  /** A table whose rows all have `elements` values. */
  createRowTable(elements: number, segments: readonly Segment[]): RowTable;
  /** A table of lists, whose items have `itemElements` values. */
  createListTable(itemElements: number, segments: readonly ListSegment[]): RowTable;
  /** The rows of several tables end to end. */
  joinTables(tables: readonly RowTable[]): RowTable;
  /**
   * A table of windows over the selected lists, joined end to end, each followed by the values in `separator`. Sizes
   * are in values. It returns when the I/O threads have read the length of every list.
   */
  packLists(
    ioThreads: IoThreads,
    table: RowTable,
    selection: Selection,
    format: { dtype: string; width: number; stride: number },
    separator: Uint8Array,
  ): RowTable;
  tableLength(table: RowTable): number;
  /** Throws if one of the table's files has shrunk. It touches the last page of each. */
  checkFiles(table: RowTable): void;
  /** How many more copies of the table's scattered rows have needed the disk than have not. */
  diskBalance(table: RowTable): number;
  /** Gives up handles, which may be done twice. Unmapping happens off this thread, once nothing needs the bytes. */
  releaseRows(handles: readonly (Region | RowTable)[]): Promise<void>;
  createIoThreads(threads: number): IoThreads;
  /**
   * Copies the selected rows to the start of `target` and zeroes the rest of it. `target` is either mapped by
   * core or out of the user's reach until the promise settles.
   */
  gatherRows(
    ioThreads: IoThreads,
    table: RowTable,
    selection: Selection,
    target: ArrayBufferView,
    format: RowFormat,
  ): Promise<void>;
  /** Writes how many items each selected list has. `lengths` must be out of the user's reach. */
  measureLists(
    ioThreads: IoThreads,
    table: RowTable,
    selection: Selection,
    itemElements: number,
    lengths: Int32Array,
  ): Promise<void>;
  /** Like `gatherRows`, for lists that have been measured. The format's `width` is the values in one item. */
  gatherLists(
    ioThreads: IoThreads,
    table: RowTable,
    selection: Selection,
    target: ArrayBufferView,
    format: RowFormat,
    places: Places,
  ): Promise<void>;
  /** The bytes of the one value in `value`, whose dtype is `source`, as `dtype`. Undefined if that cannot hold it. */
  encodeValue(dtype: string, value: ArrayBufferView, source: string): Uint8Array | undefined;
}
