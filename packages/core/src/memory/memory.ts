import { freemem } from 'node:os';
import { GpuError, isGpuError, pace, soon } from '#support';
import type { Connection } from '../driver/connection.js';
import { allocateNow, allocateOffThread, freeNow, isHostMemory, reportMemory } from '../driver/memory.js';
import { endOf, wouldDeadlock } from '../engine/deadlock.js';
import type { Engine } from '../engine/engine.js';
import { allEnded } from '../engine/wait.js';
import { Allocation } from './allocation.js';
import { type Block, BlockCache, capacityFor } from './block-cache.js';
import { collectGarbage } from './collector.js';
import { Mappings } from './mappings.js';
import { Quarantine } from './quarantine.js';
import { Staging } from './staging.js';

/** A device's buffers: where their memory comes from, and where it goes when their last command ends. */
export class Memory {
  readonly engine: Engine;
  readonly limit: number;
  readonly staging: Staging;
  readonly mappings: Mappings;
  readonly quarantine = new Quarantine((block) => this.#recycle(block));
  /** What frees the idle memory that other parts of the package keep on the device. None of them rejects. */
  readonly trimmers = new Set<() => Promise<void>>();
  readonly #connection: Connection;
  readonly #cacheLimit: number;
  readonly #cache = new BlockCache();
  /** Closed, but still held by queued work. */
  readonly #draining = new Set<Allocation>();
  /** What gives each wrapped allocation back to its owner. */
  readonly #wrapped = new Map<Allocation, () => void>();
  #liveBytes = 0;
  #reportedBytes = 0;
  #freeing: Promise<unknown> = Promise.resolve();

  constructor(engine: Engine, limit: number) {
    this.engine = engine;
    this.limit = limit;
    this.staging = new Staging(engine.connection);
    this.mappings = new Mappings(engine);
    this.#connection = engine.connection;
    this.#cacheLimit = Math.min(limit, engine.connection.info.memoryBytes / 4);
  }

  get liveBytes(): number {
    return this.#liveBytes;
  }

  get cachedBytes(): number {
    return this.#cache.bytes;
  }

  /** Waits for the driver if no idle block fits. */
  allocate(bytes: number): Allocation {
    if (bytes === 0) return new Allocation(this, 0, 0, false);
    const capacity = this.#admit(bytes);
    const block = this.#cache.take(capacity, false) ?? this.#allocateNow(capacity);
    this.#liveBytes += bytes;
    return new Allocation(this, block.address, bytes, false, block);
  }

  /** Undefined unless an idle block fits, and the limit allows it. */
  allocateIdle(bytes: number): Allocation | undefined {
    if (bytes === 0 || this.#liveBytes + bytes > this.limit) return undefined;
    const block = this.#cache.take(capacityFor(bytes), false);
    if (!block) return undefined;
    this.#liveBytes += bytes;
    return new Allocation(this, block.address, bytes, false, block);
  }

  async allocateAsync(bytes: number, shared: boolean): Promise<Allocation> {
    const turn = pace();
    if (turn) await turn;
    this.#connection.assertUsable('alloc');
    if (bytes === 0) return this.allocate(0);
    const remedies = [() => this.#awaitDraining(), () => this.#collectGarbage()];
    for (;;) {
      try {
        return await this.#tryAllocate(bytes, shared);
      } catch (error) {
        const remedy = remedies.shift();
        const hopeless = bytes > Math.min(this.limit, this.#connection.traits.maxAllocationBytes);
        if (!remedy || hopeless || !isGpuError(error, 'OUT_OF_MEMORY')) throw error;
        await remedy();
        if (this.#liveBytes + bytes <= this.limit) await this.trim();
      }
    }
  }

  wrap(
    address: number,
    bytes: number,
    giveBack: (() => void) | undefined,
    onHost = bytes > 0 && isHostMemory(this.#connection, address, bytes),
  ): Allocation {
    const allocation = new Allocation(this, address, bytes, onHost);
    if (giveBack) this.#wrapped.set(allocation, giveBack);
    return allocation;
  }

  /** Something else will give this wrapped memory back to its owner. */
  disown(allocation: Allocation): void {
    this.#wrapped.delete(allocation);
  }

  noteDraining(allocation: Allocation): void {
    this.#draining.add(allocation);
  }

  /** Takes back an allocation that nothing holds any more. */
  reclaim(allocation: Allocation): void {
    const { block } = allocation;
    if (this.#connection.freed) return;
    if (!block) {
      const giveBack = this.#wrapped.get(allocation);
      this.#wrapped.delete(allocation);
      if (giveBack) soon(giveBack);
      return;
    }
    if (this.#draining.size > 0) this.#draining.delete(allocation);
    this.#liveBytes -= allocation.byteLength;
    if (!block.shared || !this.quarantine.detain(block)) this.#recycle(block);
  }

  /** Returns the idle blocks to the driver, and waits for those already on their way. */
  async trim(): Promise<void> {
    await Promise.all([this.#free(this.#cache.shrinkTo(0)), ...[...this.trimmers].map((trim) => trim())]);
  }

  /** The device is about to be freed whole. */
  forget(): void {
    for (const allocation of this.#wrapped.keys()) this.reclaim(allocation);
    this.staging.forget();
    this.#cache.shrinkTo(0);
    this.#report(-this.#reportedBytes);
    this.#liveBytes = 0;
  }

  #recycle(block: Block): void {
    if (this.#connection.freed) return;
    this.#cache.put(block);
    if (this.#cache.bytes > this.#cacheLimit) void this.#free(this.#cache.shrinkTo(this.#cacheLimit / 2));
  }

  /** Checks a request against the limits, and returns the capacity of its block. */
  #admit(bytes: number): number {
    const { maxAllocationBytes } = this.#connection.traits;
    if (bytes > maxAllocationBytes)
      throw this.#outOfMemory(bytes, `the device allows ${maxAllocationBytes} at once`);
    if (this.#liveBytes + bytes > this.limit) throw this.#outOfMemory(bytes, `memoryLimit is ${this.limit}`);
    return Math.min(capacityFor(bytes), maxAllocationBytes);
  }

  #allocateNow(capacity: number): Block {
    try {
      const memory = allocateNow(this.#connection, capacity);
      this.#report(capacity);
      return { ...memory, capacity, shared: false, reported: true };
    } catch (error) {
      if (!isGpuError(error, 'OUT_OF_MEMORY') || this.#cache.bytes === 0) throw error;
      for (const id of this.#giveUp(this.#cache.shrinkTo(0))) freeNow(id);
      return this.#allocateNow(capacity);
    }
  }

  async #tryAllocate(bytes: number, shared: boolean): Promise<Allocation> {
    const connection = this.#connection;
    connection.assertUsable('alloc');
    const capacity = this.#admit(bytes);
    const onHost = shared && connection.capabilities.sharedIsHostMemory;
    this.#liveBytes += bytes;
    try {
      const block =
        this.#cache.take(capacity, shared) ?? (await this.#allocateOffThread(capacity, shared, onHost));
      connection.assertUsable('alloc');
      return new Allocation(this, block.address, bytes, onHost, block);
    } catch (error) {
      if (!connection.freed) this.#liveBytes -= bytes;
      throw error;
    }
  }

  /** The collector is not told of these, since that can start a pause. */
  async #allocateOffThread(capacity: number, shared: boolean, onHost: boolean): Promise<Block> {
    // Locking more than the host has would end in the kernel killing the process, not in an error.
    if (onHost && capacity > freemem()) throw this.#outOfMemory(capacity, `the host has ${freemem()} free`);
    const memory = await allocateOffThread(this.#connection, shared ? 'shared' : 'device', capacity);
    return { ...memory, capacity, shared, reported: false };
  }

  /** Leaves out work that is queued behind the very callback that is allocating. */
  async #awaitDraining(): Promise<void> {
    const users = [...this.#draining].flatMap(({ hazards, byteLength }) => hazards.usersOf(0, byteLength));
    await allEnded(users.filter((command) => !wouldDeadlock(endOf([command]))));
  }

  async #collectGarbage(): Promise<void> {
    await collectGarbage(() => this.#liveBytes);
    await this.#awaitDraining();
  }

  #free(blocks: Block[]): Promise<unknown> {
    const earlier = this.#freeing;
    this.#freeing = this.#connection.destroy(this.#giveUp(blocks)).then(() => earlier);
    return this.#freeing;
  }

  #giveUp(blocks: Block[]): number[] {
    this.#report(-blocks.reduce((sum, block) => sum + (block.reported ? block.capacity : 0), 0));
    return blocks.map((block) => block.id);
  }

  #report(change: number): void {
    this.#reportedBytes += change;
    reportMemory(change);
  }

  #outOfMemory(bytes: number, reason: string): GpuError {
    const message = `Cannot allocate ${bytes} bytes with ${this.#liveBytes} in use: ${reason}`;
    return new GpuError('OUT_OF_MEMORY', message, { operation: 'alloc' });
  }
}
