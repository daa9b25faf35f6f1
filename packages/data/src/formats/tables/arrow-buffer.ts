import { type DType, dtypes, isCount } from '#support';
import type { DataFile } from '../data-file.js';
import type { Codec } from './codecs.js';
import { damaged, decoding, readBytes, viewOf } from './reader.js';

/** A larger buffer is read through a window, unless it is compressed. */
const WHOLE_BYTES = 16 * 1024 * 1024;
const WINDOW_BYTES = 64 * 1024;

/** A compressed buffer starts with its size, or with this if it was left as it was. */
const NOT_COMPRESSED = -1;

/** One of a batch's buffers, which is read when it is first needed. Every access is checked. */
export class ArrowBuffer {
  /** Where it lies in the file, and its size there. */
  readonly position: number;
  readonly storedBytes: number;
  readonly #file: DataFile;
  readonly #codec: Codec | undefined;
  readonly #wholeBytes: number;
  #window: Uint8Array = new Uint8Array();
  #view = viewOf(this.#window);
  #windowStart = 0;

  /** A buffer that `isScattered` is read in no order, as a dictionary's are. */
  constructor(
    file: DataFile,
    position: number,
    size: number,
    codec: Codec | undefined,
    isScattered: boolean,
  ) {
    this.position = position;
    this.storedBytes = size;
    this.#file = file;
    this.#codec = codec;
    this.#wholeBytes = isScattered ? Infinity : WHOLE_BYTES;
  }

  bytes(start: number, length: number): Uint8Array {
    const at = this.#load(start, length);
    return this.#window.subarray(at, at + length);
  }

  bit(index: number): number {
    const at = this.#load(Math.floor(index / 8), 1);
    return ((this.#window[at] as number) >> (index % 8)) & 1;
  }

  /** An offset, a size or an index. None of those is negative, so the sign bit is only checked. */
  count(index: number, dtype: DType): number {
    const { bytes } = dtypes[dtype];
    const at = this.#load(index * bytes, bytes);
    const view = this.#view;
    if (dtype[0] === 'i' && view.getInt8(at + bytes - 1) < 0) throw damaged('an offset or index is negative');
    if (bytes === 4) return view.getUint32(at, true);
    if (bytes === 8) return view.getUint32(at, true) + view.getUint32(at + 4, true) * 2 ** 32;
    return bytes === 2 ? view.getUint16(at, true) : view.getUint8(at);
  }

  /** Gives the place of these bytes in the window. */
  #load(start: number, length: number): number {
    if (length === 0) return 0;
    const at = start - this.#windowStart;
    if (at >= 0 && length > 0 && at + length <= this.#window.length) return at;
    const isWhole = this.#codec !== undefined || this.storedBytes <= this.#wholeBytes;
    const first = isWhole ? 0 : Math.min(start, this.storedBytes);
    const size = Math.min(isWhole ? Infinity : Math.max(length, WINDOW_BYTES), this.storedBytes - first);
    const stored = readBytes(this.#file, 'a buffer', this.position + first, size);
    this.#window = this.#codec && size > 0 ? decompress(stored, this.#codec) : stored;
    this.#view = viewOf(this.#window);
    this.#windowStart = first;
    if (!isCount(start) || !isCount(length) || start + length > first + this.#window.length)
      throw damaged(`a row lies outside the buffer at byte ${this.position}`);
    return start - first;
  }
}

function decompress(stored: Buffer, codec: Codec): Uint8Array {
  return decoding('a compressed buffer', () => {
    const size = Number(stored.readBigInt64LE());
    if (size === NOT_COMPRESSED) return stored.subarray(8);
    const bytes = codec(stored.subarray(8), size);
    if (bytes.length !== size) throw new Error(`it does not have the ${size} bytes that it declares`);
    return bytes;
  });
}
