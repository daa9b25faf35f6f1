import { write } from 'node:fs';
import { promisify } from 'node:util';
import { addon } from '#native';
import { Column, rowsOf } from '../../storage/column.js';
import { byteLengthOf, type Field } from '../../storage/fields.js';
import { Storage } from '../../storage/storage.js';

const writeAt = promisify(write);
const MIN_SLAB_BYTES = 2 ** 16;

/** A stretch of the arena, which disposal gives back. */
export interface Slab extends Disposable {
  readonly offset: number;
  /** Its bytes as rows of the arena's field. */
  readonly column: Column;
}

/** A file in memory that the decoding processes write samples to, and that the loader gathers them from. */
export class Arena {
  readonly #file = addon().createMemoryFile();
  readonly fd = this.#file.fd;
  readonly #field: Field;
  readonly #storage = new Storage();
  /** By their sizes, which are powers of two. Only the pages that were written take memory. */
  readonly #spare = new Map<number, Slab[]>();
  #end = 0;

  constructor(field: Field) {
    this.#field = field;
  }

  async take(bytes: number): Promise<Slab> {
    const size = 2 ** Math.ceil(Math.log2(Math.max(bytes, MIN_SLAB_BYTES)));
    const spare = this.#spare.get(size) ?? [];
    this.#spare.set(size, spare);
    return spare.pop() ?? this.#append(size, spare);
  }

  /** A slab that holds a copy of `bytes`. */
  async put(bytes: Uint8Array): Promise<Slab> {
    const slab = await this.take(bytes.length);
    for (let done = 0; done < bytes.length; ) {
      const count = Math.min(bytes.length - done, 2 ** 30);
      done += (await writeAt(this.fd, bytes, done, count, slab.offset + done)).bytesWritten;
    }
    return slab;
  }

  async close(): Promise<void> {
    // In this order it is the unmapping that frees the pages, off the event loop.
    addon().closeMemoryFile(this.#file.id);
    await this.#storage[Symbol.asyncDispose]();
  }

  async #append(size: number, spare: Slab[]): Promise<Slab> {
    const offset = this.#end;
    this.#end += size;
    // Unlike truncating, this cannot shorten the file while another slab is appended.
    await writeAt(this.fd, new Uint8Array(1), 0, 1, offset + size - 1);
    const region = await this.#storage.map(this.fd, offset, size, 'the decoded pictures');
    const { dtype, shape } = this.#field;
    const rows = Math.floor(size / byteLengthOf(this.#field));
    const array = { dtype, shape: [rows, ...shape], region, offset: 0, bigEndian: false, columnMajor: false };
    const slab: Slab = {
      offset,
      column: Column.over(rowsOf(array), [this.#storage]),
      [Symbol.dispose]: () => void spare.push(slab),
    };
    return slab;
  }
}
