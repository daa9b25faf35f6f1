import { type ArrayOf, createArray, type DType, GpuError } from '#support';
import { native } from '../driver.js';
import type { DeviceOperation } from '../engine/operation.js';
import { addressOf, type Region } from './allocation.js';

/** Keeps a buffer from being collected, and so unmapped, while its array is in use. */
const owners = new WeakMap<ArrayBuffer, object>();

/** The host's claim on some bytes of a shared buffer, from the call of `mapBuffer` to that of `unmapBuffer`. */
export class Mapping {
  readonly region: Region;
  #ended = false;
  #mappedInDriver = false;
  #exposure: { id: number; buffer: WeakRef<ArrayBuffer> } | undefined;

  constructor({ allocation, offset, byteLength }: Region) {
    this.region = { allocation, offset, byteLength };
    allocation.mappings = [...(allocation.mappings ?? []), this];
    allocation.context.memory.mappings.add(this);
  }

  overlaps(start: number, end: number): boolean {
    const { offset, byteLength } = this.region;
    return byteLength > 0 && offset < end && start < offset + byteLength;
  }

  liesWithin({ offset, byteLength }: Region): boolean {
    return offset <= this.region.offset && this.region.offset + this.region.byteLength <= offset + byteLength;
  }

  mapOperation(writable: boolean): DeviceOperation {
    const { region } = this;
    return {
      load: 1,
      issue: (stream) => {
        if (region.byteLength === 0) return 'done';
        native.map(stream, addressOf(region), region.byteLength, writable);
        this.#mappedInDriver = true;
        return 'done';
      },
      end: (command) => {
        if (command.failure) this.end();
      },
    };
  }

  static unmapOperation(mappings: readonly Mapping[]): DeviceOperation {
    return {
      load: mappings.length,
      essential: true,
      issue(stream) {
        for (const mapping of mappings)
          if (mapping.#mappedInDriver) native.unmap(stream, addressOf(mapping.region));
        return 'done';
      },
    };
  }

  /** An array over the memory itself, once the map command has ended. */
  expose<D extends DType>(dtype: D, owner: object): ArrayOf<D> {
    if (this.#ended)
      throw new GpuError('CLOSED', 'The buffer was unmapped or closed before its array was taken');
    const { allocation, byteLength } = this.region;
    if (!allocation.block || byteLength === 0) return createArray(dtype, 0);
    const { id, buffer } = native.expose(allocation.block.id, addressOf(this.region), byteLength);
    this.#exposure = { id, buffer: new WeakRef(buffer) };
    owners.set(buffer, owner);
    return createArray(dtype, buffer);
  }

  /** Detaches the array, and lets commands touch the bytes again. */
  end(): void {
    if (this.#ended) return;
    this.#ended = true;
    const { allocation } = this.region;
    const others = allocation.mappings?.filter((mapping) => mapping !== this);
    allocation.mappings = others?.length ? others : undefined;
    allocation.context.memory.mappings.delete(this);
    if (!this.#exposure || !allocation.block) return;
    const buffer = this.#exposure.buffer.deref();
    if (buffer) owners.delete(buffer);
    if (!native.revoke(this.#exposure.id, buffer)) allocation.block.escaped = true;
  }

  /** Ends a mapping that no `unmapBuffer` will. */
  abandon(): void {
    if (this.#ended) return;
    this.end();
    const { context } = this.region.allocation;
    if (context.fault || context.capabilities.sharedIsHostMemory) return;
    context.aside(Mapping.unmapOperation([this]), (command) => command.touch(this.region, true));
  }
}
