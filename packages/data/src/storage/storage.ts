import { addon, type Region, type RowTable } from '#native';
import { abortable, closedError, dtypes, pace } from '#support';
import { byteLengthOf, type Field } from './fields.js';

const COPY_SLICE_BYTES = 512 * 1024;

/** The default limit on the memory that files are decoded into. */
export const MAX_DECODED_BYTES = 2 ** 32;

/** What a header says about the array that follows it. `shape` is that of the whole array. */
export interface ArrayHeader extends Field {
  bigEndian: boolean;
  columnMajor: boolean;
  /** Where the values start, in bytes. */
  offset: number;
  /** The file's name for a dtype that the library lacks, such as FP8. `dtype` then holds each value's bits. */
  foreignDType?: string;
  /** Whether the file calls its values booleans, which `dtype` holds as 0 and 1. */
  isBoolean?: boolean;
}

/** An array at `offset` in a region. */
export interface StoredArray extends ArrayHeader {
  region: Region;
  /** Reads all of it, the first time, and rejects if its checksum is wrong. Absent if there is none left to verify. */
  verify?: (() => Promise<void>) | undefined;
}

/** Owns the native memory and mapped files of one data set, so that they are all released together. */
export class Storage implements AsyncDisposable {
  /** For each mapped file of the user's, by its name: rejects if it has been written to since. */
  readonly watches = new Map<string, () => Promise<void>>();
  readonly #handles = new Set<Region | RowTable>();
  /** The tables of its views, which the garbage collector may take first. */
  readonly #shared: WeakRef<RowTable>[] = [];
  readonly #checks: (() => Promise<void>)[] = [];
  #roomToDecode: number;
  readonly #maxDecodedBytes: number;
  #isClosed = false;

  constructor(maxDecodedBytes = 0) {
    this.#maxDecodedBytes = maxDecodedBytes;
    this.#roomToDecode = maxDecodedBytes;
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** How many more bytes may be charged. */
  get roomToDecode(): number {
    return this.#roomToDecode;
  }

  checkOpen(): void {
    if (this.#isClosed) throw closedError('data set');
  }

  /** Counts memory that a file is about to be decoded into against the limit. */
  charge(bytes: number, how: string): void {
    this.#roomToDecode -= bytes;
    if (this.#roomToDecode >= 0) return;
    throw new Error(
      `${how}, it takes ${bytes} bytes of memory or more, which puts the data set past its limit of ` +
        `${this.#maxDecodedBytes}; save it uncompressed in C order, or raise maxDecodedBytes`,
    );
  }

  /** `name` stands for the region in error messages, here and below. */
  allocate(byteLength: number, name: string): Region {
    return this.own(addon().allocateRegion(byteLength, name));
  }

  async map(fd: number, start: number, byteLength: number, name: string): Promise<Region> {
    return this.own(await addon().mapFile(fd, start, byteLength, name));
  }

  /** Copies an array of the user's, in slices. */
  async copy(view: ArrayBufferView, name: string): Promise<Region> {
    const { buffer, byteOffset, byteLength } = view;
    const region = this.allocate(byteLength, name);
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
    await array.verify?.();
    const copy = this.own(await addon().transposeRegion(region, offset, shape, dtypes[dtype].bytes));
    this.#handles.delete(region);
    await addon().releaseRows([region]);
    return { ...array, region: copy, offset: 0, columnMajor: false, verify: undefined };
  }

  /** Releases `handle` with the storage. A handle may have several owners, and goes with the first. */
  own<Handle extends Region | RowTable>(handle: Handle): Handle {
    this.#handles.add(handle);
    return handle;
  }

  /** Releases `table` with the storage too, but does not keep it. */
  share(table: RowTable): void {
    this.#shared.push(new WeakRef(table));
  }

  /** Returns a function that runs `check` the first time. {@link verify} calls it too. */
  addCheck(check: () => Promise<void>): () => Promise<void> {
    let checked: Promise<void> | undefined;
    const once = () => {
      checked ??= check();
      return checked;
    };
    this.#checks.push(once);
    return once;
  }

  /** Rejects if a file has changed, or with `checksums` if one of those is wrong. */
  async verify(signal: AbortSignal, checksums: boolean): Promise<void> {
    const checks = [...this.watches.values(), ...(checksums ? this.#checks : [])];
    for (const check of checks) await abortable(check(), signal);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const handles = [...this.#handles, ...this.#shared.splice(0).flatMap((table) => table.deref() ?? [])];
    this.#isClosed = true;
    this.#handles.clear();
    if (handles.length > 0) await addon().releaseRows(handles);
  }
}
