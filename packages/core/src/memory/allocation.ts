import { GpuError } from '#support';
import type { Context } from '../engine/context.js';
import type { Holdable } from '../engine/resource.js';
import type { Block } from './block-cache.js';
import { Hazards } from './hazards.js';
import type { Mapping } from './mapping.js';

/** Some bytes of an allocation. */
export interface Region {
  readonly allocation: Allocation;
  readonly offset: number;
  readonly byteLength: number;
}

/** The memory behind a buffer and its views. It outlives the buffer for as long as a command or graph holds it. */
export class Allocation implements Holdable {
  readonly context: Context;
  readonly address: number;
  readonly byteLength: number;
  /** Whether the driver sees it as host memory. */
  readonly onHost: boolean;
  /** Absent for wrapped memory, and for none. */
  readonly block: Block | undefined;
  /** Gives wrapped memory back to its owner. */
  giveBack: (() => void) | undefined = undefined;
  mappings: Mapping[] | undefined = undefined;
  graphs = 0;
  closed = false;
  #users = 1; // The buffer.
  #hazards: Hazards | undefined = undefined;

  constructor(context: Context, address: number, byteLength: number, onHost: boolean, block?: Block) {
    this.context = context;
    this.address = address;
    this.byteLength = byteLength;
    this.onHost = onHost;
    this.block = block;
  }

  get hazards(): Hazards {
    this.#hazards ??= new Hazards(this.byteLength);
    return this.#hazards;
  }

  retain(): void {
    this.#users++;
  }

  release(): void {
    // Ended commands are let go, since a failed one's error can lead to buffers that should be collected.
    if (--this.#users === (this.closed ? 0 : 1)) this.#hazards?.clear();
    if (this.#users === 0) this.context.memory.reclaim(this);
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    if (this.mappings) for (const mapping of this.mappings) mapping.abandon();
    if (this.#users > 1 && this.block) this.context.memory.draining.add(this);
    this.release();
  }
}

export function addressOf({ allocation, offset }: Region): number {
  return allocation.address + offset;
}

export function assertUnmapped({ allocation, offset, byteLength }: Region, name: string): void {
  if (
    byteLength > 0 &&
    allocation.mappings?.some((mapping) => mapping.overlaps(offset, offset + byteLength))
  ) {
    throw new GpuError('MAPPED', `The host has mapped bytes of ${name}: call unmapBuffer first`);
  }
}
