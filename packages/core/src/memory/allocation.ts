import { GpuError } from '#support';
import type { Connection } from '../driver/connection.js';
import type { Holdable } from '../driver/resource.js';
import type { Command } from '../engine/command.js';
import type { Block } from './block-cache.js';
import type { Contents } from './contents.js';
import { Hazards } from './hazards.js';
import { MappingSet } from './mapping-set.js';
import type { Memory } from './memory.js';

/** Some bytes of an allocation. */
export interface ByteRange {
  readonly allocation: Allocation;
  readonly offset: number;
  readonly byteLength: number;
}

/**
 * Bytes whose values a command may read or write. The allocation itself does not have the contents, because they hold
 * errors, and an error can lead to the buffer that the garbage collector is to close the allocation for.
 */
export interface DataRange extends ByteRange {
  readonly contents: Contents;
}

/** The memory behind a buffer and its views. It outlives the buffer for as long as a command or graph holds it. */
export class Allocation implements Holdable {
  readonly memory: Memory;
  readonly connection: Connection;
  readonly address: number;
  readonly byteLength: number;
  /** Whether the driver sees it as host memory. */
  readonly onHost: boolean;
  /** Absent for wrapped memory, and for none. */
  readonly block: Block | undefined;
  /** The mappings that a close has ended, and whose arrays are still attached. */
  lapsed: MappingSet | undefined = undefined;
  #closed = false;
  #users = 1; // The buffer.
  #graphs = 0;
  #hazards: Hazards | undefined = undefined;
  #mappings: MappingSet | undefined = undefined;

  constructor(memory: Memory, address: number, byteLength: number, onHost: boolean, block?: Block) {
    this.memory = memory;
    this.connection = memory.engine.connection;
    this.address = address;
    this.byteLength = byteLength;
    this.onHost = onHost;
    this.block = block;
  }

  get closed(): boolean {
    return this.#closed;
  }

  get heldByGraph(): boolean {
    return this.#graphs > 0;
  }

  get hazards(): Hazards {
    this.#hazards ??= new Hazards(this.byteLength);
    return this.#hazards;
  }

  get mappings(): MappingSet {
    this.#mappings ??= new MappingSet();
    return this.#mappings;
  }

  isMapped(offset: number, byteLength: number): boolean {
    return this.#mappings?.overlaps(offset, offset + byteLength) === true;
  }

  countGraph(change: 1 | -1): void {
    this.#graphs += change;
  }

  retain(): void {
    this.#users++;
  }

  release(): void {
    // Ended commands are let go, since a failed one's error can lead to buffers that should be collected.
    if (--this.#users === (this.#closed ? 0 : 1)) this.#hazards?.clear();
    if (this.#users === 0) this.memory.reclaim(this);
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    if (this.#mappings) this.memory.mappings.abandon(this.#mappings.within(0, this.byteLength));
    if (this.#users > 1 && this.block) this.memory.noteDraining(this);
    this.release();
  }
}

export function addressOf({ allocation, offset }: ByteRange): number {
  return allocation.address + offset;
}

/** Makes `command` hold the range's memory, and orders it after the commands that conflict with it. */
export function touch(
  command: Command,
  { allocation, offset, byteLength }: ByteRange,
  writes: boolean,
): void {
  command.hold(allocation);
  if (byteLength > 0) allocation.hazards.access(command, offset, offset + byteLength, writes);
}

export function assertUnmapped({ allocation, offset, byteLength }: ByteRange, name: string): void {
  if (allocation.isMapped(offset, byteLength))
    throw new GpuError('MAPPED', `The host has mapped bytes of ${name}: call unmapBuffer first`);
}
