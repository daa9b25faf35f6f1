import { dtypes, GpuError } from 'gpu-streams';
import { addon, type Region, type RowTable, type Segment } from '#native';
import { byteLengthOf } from '../fields.js';
import type { DataFile } from '../formats/data-file.js';
import { type ArrayHeader, checkPresent } from '../formats/header.js';
import { pace } from '../pace.js';

const COPY_SLICE_BYTES = 512 * 1024;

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

  /** Maps an array in place. It must end by byte `end` of the file. */
  mapArray(file: DataFile, header: ArrayHeader, end = file.size): StoredArray {
    checkPresent('its values', header.offset + byteLengthOf(header), end);
    return {
      ...header,
      region: this.#own(addon().mapFile(file.handle.fd, file.size, JSON.stringify(file.path))),
    };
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
