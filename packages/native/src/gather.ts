declare const kind: unique symbol;

/** Bytes that rows are gathered from: a mapped file or anonymous memory. */
export interface Region {
  readonly [kind]: 'region';
}

/** The rows of one field, which may be spread over many regions. It keeps them alive. */
export interface RowTable {
  readonly [kind]: 'row table';
}

/** A queue of gathers that a bounded number of threads work through, oldest first. */
export interface Crew {
  readonly [kind]: 'crew';
}

/** Consecutive rows in one region. */
export interface Segment {
  region: Region;
  /** Where the first row starts, in bytes. */
  offset: number;
  rows: number;
  /** The size of the elements whose bytes are to be reversed, or 0. */
  swapBytes: number;
}

/** The rows at positions `first`, `first + step`, ... of an order of `length` rows. */
export interface Selection {
  length: number;
  /** Picks the permutation. Without it, the order is 0, 1, 2, ... */
  key: bigint | undefined;
  first: number;
  step: number;
  count: number;
}

/** The part of the addon that cpp/gather implements. */
export interface GatherAddon {
  /** Maps the start of a file, through a descriptor of its own. `name` is for error messages. */
  mapFile(fd: number, byteLength: number, name: string): Region;
  /** Zeroed memory, which costs nothing until it is written. */
  allocateRegion(byteLength: number): Region;
  writeRegion(region: Region, offset: number, bytes: Uint8Array): void;
  /** A row-major copy of a column-major array. */
  transposeRegion(
    region: Region,
    offset: number,
    shape: readonly number[],
    elementBytes: number,
  ): Promise<Region>;
  /** `stride` is the distance in bytes from one row of a segment to the next. */
  createRowTable(rowBytes: number, stride: number, segments: readonly Segment[]): RowTable;
  /** Gives up a handle. Unmapping happens off the JavaScript thread, once no gather needs the bytes. */
  releaseRows(handle: Region | RowTable): Promise<void>;
  createCrew(threads: number): Crew;
  /**
   * Copies the selected rows to the start of `target` and zeroes the rest of it. `target` is either mapped by
   * core or out of the user's reach until the promise settles. `bypassCache` suits rows that the CPU will
   * not read again.
   */
  gatherRows(
    crew: Crew,
    table: RowTable,
    selection: Selection,
    target: ArrayBufferView,
    bypassCache: boolean,
  ): Promise<void>;
  /** The indices of the selected rows. */
  selectedIndices(selection: Selection): Float64Array;
}
