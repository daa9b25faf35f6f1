import { addon, type Region, type RowTable, type Segment } from '#native';
import { dtypes, GpuError, pace } from '#support';
import { byteLengthOf, type Field } from './fields.js';

const COPY_SLICE_BYTES = 512 * 1024;

/** What a header says about the array that follows it. `shape` is that of the whole array. */
export interface ArrayHeader extends Field {
  bigEndian: boolean;
  columnMajor: boolean;
  /** Where the values start, in bytes. */
  offset: number;
}

/** An array at `offset` in a region. */
export interface StoredArray extends ArrayHeader {
  region: Region;
}

/** Owns the native memory and mapped files of one data set, so that they are all released together. */
export class Storage implements AsyncDisposable {
  readonly #handles = new Set<Region | RowTable>();
  readonly #maxDecodedBytes: number;
  #decodedBytes = 0;
  #isClosed = false;

  constructor(maxDecodedBytes = 0) {
    this.#maxDecodedBytes = maxDecodedBytes;
  }

  checkOpen(): void {
    if (this.#isClosed) throw new GpuError('CLOSED', 'The data set is closed');
  }

  /** Counts memory that a file is about to be decoded into against the limit. */
  charge(bytes: number, how: string): void {
    this.#decodedBytes += bytes;
    if (this.#decodedBytes <= this.#maxDecodedBytes) return;
    throw new Error(
      `${how}, it takes ${bytes} bytes of memory, which puts the data set past its limit of ` +
        `${this.#maxDecodedBytes}; save it uncompressed in C order, or raise maxDecodedBytes`,
    );
  }

  allocate(byteLength: number): Region {
    return this.#own(addon().allocateRegion(byteLength));
  }

  /** Maps the start of an open file. `path` is for error messages. */
  map(fd: number, byteLength: number, path: string): Region {
    return this.#own(addon().mapFile(fd, byteLength, JSON.stringify(path)));
  }

  /** Copies an array of the user's, in slices. */
  async copy(view: ArrayBufferView): Promise<Region> {
    const { buffer, byteOffset, byteLength } = view;
    const region = this.allocate(byteLength);
    for (let done = 0; done < byteLength; done += COPY_SLICE_BYTES) {
      const slice = new Uint8Array(buffer, byteOffset + done, Math.min(COPY_SLICE_BYTES, byteLength - done));
      addon().writeRegion(region, done, slice);
      await pace();
    }
    return region;
  }

  /** The array itself if its rows are contiguous, or else a copy in which they are. */
  async toRowMajor(array: StoredArray): Promise<StoredArray> {
    const { region, offset, shape, dtype } = array;
    if (!array.columnMajor || shape.filter((size) => size > 1).length < 2) return array;
    this.charge(byteLengthOf(array), 'reordered from Fortran order');
    const copy = this.#own(await addon().transposeRegion(region, offset, shape, dtypes[dtype].bytes));
    this.#handles.delete(region);
    await addon().releaseRows(region);
    return { ...array, region: copy, offset: 0, columnMajor: false };
  }

  createTable(rowBytes: number, stride: number, segments: readonly Segment[]): RowTable {
    return this.#own(addon().createRowTable(rowBytes, stride, segments));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
    for (const handle of this.#handles) {
      this.#handles.delete(handle);
      await addon().releaseRows(handle);
    }
  }

  #own<Handle extends Region | RowTable>(handle: Handle): Handle {
    this.#handles.add(handle);
    return handle;
  }
}
