import { type ArrayOf, createArray, type DType, GpuError } from '#support';
import type { Encoder } from '../driver/encoder.js';
import { type Allocation, addressOf, type ByteRange } from './allocation.js';
import { Exposure } from './exposure.js';
import { MappingSet } from './mapping-set.js';

/** Keeps a buffer from being collected, and so unmapped, while its array is in use. */
const owners = new WeakMap<ArrayBuffer, object>();

/** The host's claim on some bytes of a shared buffer, from the call of `mapBuffer` to that of `unmapBuffer`. */
export class Mapping implements ByteRange {
  readonly allocation: Allocation;
  readonly offset: number;
  readonly byteLength: number;
  /** The lists that it is on until it ends. */
  readonly #lists: { add(mapping: Mapping): unknown; delete(mapping: Mapping): unknown }[];
  #ended = false;
  #mappedInDriver = false;
  #exposure: Exposure | undefined;

  constructor({ allocation, offset, byteLength }: ByteRange, lists: readonly Set<Mapping>[]) {
    this.allocation = allocation;
    this.offset = offset;
    this.byteLength = byteLength;
    this.#lists = [allocation.mappings, ...lists];
    for (const list of this.#lists) list.add(this);
  }

  get ended(): boolean {
    return this.#ended;
  }

  /** Where shared memory is host memory, it is always mapped on both sides. */
  get needsDriver(): boolean {
    return this.byteLength > 0 && !this.allocation.connection.capabilities.sharedIsHostMemory;
  }

  encodeMap(encoder: Encoder, writable: boolean): void {
    if (!this.needsDriver) return;
    encoder.map(addressOf(this), this.byteLength, writable);
    this.#mappedInDriver = true;
  }

  encodeUnmap(encoder: Encoder): void {
    if (this.#mappedInDriver) encoder.unmap(addressOf(this));
  }

  /** The map command has failed, so there is nothing to unmap. */
  fail(): void {
    this.#mappedInDriver = false;
    this.end();
  }

  /** An array over the memory itself, once the map command has ended. Call it once. */
  expose<D extends DType>(dtype: D, owner: object): ArrayOf<D> {
    this.assertLive();
    const { allocation, byteLength } = this;
    if (!allocation.block || byteLength === 0) return createArray(dtype, 0);
    this.#exposure = new Exposure(
      allocation.memory.quarantine,
      allocation.block,
      addressOf(this),
      byteLength,
    );
    const buffer = this.#exposure.buffer as ArrayBuffer;
    owners.set(buffer, owner);
    return createArray(dtype, buffer);
  }

  assertLive(): void {
    if (this.#ended)
      throw new GpuError('CLOSED', 'The buffer was unmapped or closed before its array was taken');
  }

  /** Lets commands touch the bytes again. */
  end(): void {
    if (this.#ended) return;
    this.#ended = true;
    for (const list of this.#lists) list.delete(this);
    const buffer = this.#exposure?.buffer;
    if (buffer) owners.delete(buffer);
  }

  /** Ends the mapping but leaves its array attached, until a command on these bytes takes it back. */
  lapse(): void {
    this.end();
    if (!this.#exposure) return;
    this.#exposure.outlive();
    this.allocation.lapsed ??= new MappingSet();
    this.allocation.lapsed.add(this);
  }

  /** Takes the array from the host. See {@link Exposure.detach}. */
  detach(mayBeInUse = true): void {
    this.#exposure?.detach(mayBeInUse);
  }
}
