import { freemem } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { MemoryKind } from '#native';
import { GpuError, isGpuError } from '#support';
import { native } from '../driver.js';
import type { Context } from '../engine/context.js';
import { wouldDeadlock } from '../engine/deadlock.js';
import { allEnded } from '../engine/wait.js';
import { Allocation } from './allocation.js';
import { type Block, BlockCache, capacityFor } from './block-cache.js';
import type { Mapping } from './mapping.js';

/** Reporting this much more external memory makes V8 collect at once. */
const COLLECTION_PRESSURE = 2 ** 36;

/** A device's buffers: where their memory comes from, and where it goes when their last command ends. */
export class Memory {
  liveBytes = 0;
  /** Closed, but still held by queued work. */
  readonly draining = new Set<Allocation>();
  readonly mappings = new Set<Mapping>();
  readonly #context: Context;
  readonly #limit: number;
  readonly #cacheLimit: number;
  readonly #cache = new BlockCache();
  readonly #wrapped = new Set<Allocation>();
  #reportedBytes = 0;
  #freeing: Promise<unknown> = Promise.resolve();

  constructor(context: Context, limit: number) {
    this.#context = context;
    this.#limit = limit;
    this.#cacheLimit = Math.min(limit, context.info.memoryBytes / 4);
  }

  get cachedBytes(): number {
    return this.#cache.bytes;
  }

  /** Waits for the driver if no idle block fits. */
  allocate(bytes: number): Allocation {
    if (bytes === 0) return new Allocation(this.#context, 0, 0, false);
    const capacity = this.#admit(bytes);
    const block = this.#cache.take(capacity, false) ?? this.#allocateNow(capacity);
    this.liveBytes += bytes;
    return new Allocation(this.#context, block.address, bytes, false, block);
  }

  async allocateAsync(bytes: number, shared: boolean): Promise<Allocation> {
    this.#context.assertUsable('alloc');
    if (bytes === 0) return this.allocate(0);
    const remedies = [() => this.#awaitDraining(), () => this.#collectGarbage()];
    for (;;) {
      try {
        return await this.#tryAllocate(bytes, shared);
      } catch (error) {
        const remedy = remedies.shift();
        const hopeless = bytes > Math.min(this.#limit, this.#context.traits.maxAllocationBytes);
        if (!remedy || hopeless || !isGpuError(error, 'OUT_OF_MEMORY')) throw error;
        await remedy();
        if (this.liveBytes + bytes <= this.#limit) await this.trim();
      }
    }
  }

  wrap(address: number, bytes: number, giveBack: (() => void) | undefined): Allocation {
    const context = this.#context;
    const onHost = bytes > 0 && context.call(() => native.isHostMemory(context.id, address, bytes));
    const allocation = new Allocation(context, address, bytes, onHost);
    allocation.giveBack = giveBack;
    if (giveBack) this.#wrapped.add(allocation);
    return allocation;
  }

  /** Takes back an allocation that nothing holds any more. */
  reclaim(allocation: Allocation): void {
    const { block, giveBack } = allocation;
    if (this.#context.freed) return;
    if (!block) {
      if (this.#wrapped.delete(allocation) && giveBack) queueMicrotask(giveBack);
      return;
    }
    if (this.draining.size > 0) this.draining.delete(allocation);
    this.liveBytes -= allocation.byteLength;
    if (block.escaped) {
      void this.#free([block]);
      return;
    }
    this.#cache.put(block);
    if (this.#cache.bytes > this.#cacheLimit) void this.#free(this.#cache.shrinkTo(this.#cacheLimit / 2));
  }

  /** Returns the idle blocks to the driver, and waits for those already on their way. */
  async trim(): Promise<void> {
    await this.#free(this.#cache.shrinkTo(0));
  }

  endMappings(): void {
    for (const mapping of this.mappings) mapping.abandon();
  }

  /** The device is about to be freed whole. */
  forget(): void {
    for (const allocation of this.#wrapped) this.reclaim(allocation);
    this.#cache.shrinkTo(0);
    this.#report(-this.#reportedBytes);
    this.liveBytes = 0;
  }

  /** Checks a request against the limits, and returns the capacity of its block. */
  #admit(bytes: number): number {
    const { maxAllocationBytes } = this.#context.traits;
    if (bytes > maxAllocationBytes)
      throw this.#outOfMemory(bytes, `the device allows ${maxAllocationBytes} at once`);
    if (this.liveBytes + bytes > this.#limit) throw this.#outOfMemory(bytes, `memoryLimit is ${this.#limit}`);
    return Math.min(capacityFor(bytes), maxAllocationBytes);
  }

  #allocateNow(capacity: number): Block {
    const context = this.#context;
    try {
      const memory = context.call(() => native.allocate(context.id, capacity));
      this.#report(capacity);
      return { ...memory, capacity, shared: false, reported: true, escaped: false };
    } catch (error) {
      if (!isGpuError(error, 'OUT_OF_MEMORY') || this.#cache.bytes === 0) throw error;
      for (const id of this.#giveUp(this.#cache.shrinkTo(0))) native.release(id);
      return this.#allocateNow(capacity);
    }
  }

  async #tryAllocate(bytes: number, shared: boolean): Promise<Allocation> {
    const context = this.#context;
    context.assertUsable('alloc');
    const capacity = this.#admit(bytes);
    const onHost = shared && context.capabilities.sharedIsHostMemory;
    this.liveBytes += bytes;
    try {
      const block =
        this.#cache.take(capacity, shared) ?? (await this.#allocateOffThread(capacity, shared, onHost));
      context.assertUsable('alloc');
      return new Allocation(context, block.address, bytes, onHost, block);
    } catch (error) {
      if (!context.freed) this.liveBytes -= bytes;
      throw error;
    }
  }

  /** The collector is not told of these, since that can start a pause. */
  async #allocateOffThread(capacity: number, shared: boolean, onHost: boolean): Promise<Block> {
    // Locking more than the host has would end in the kernel killing the process, not in an error.
    if (onHost && capacity > freemem()) throw this.#outOfMemory(capacity, `the host has ${freemem()} free`);
    const kind = shared ? MemoryKind.shared : MemoryKind.device;
    const memory = await this.#context.guard(native.allocateAsync(this.#context.id, kind, capacity));
    return { ...memory, capacity, shared, reported: false, escaped: false };
  }

  /** Leaves out work that is queued behind the very callback that is allocating. */
  async #awaitDraining(): Promise<void> {
    const users = [...this.draining].flatMap(({ hazards, byteLength }) => hazards.usersOf(0, byteLength));
    await allEnded(users.filter((command) => !wouldDeadlock(command)));
  }

  async #collectGarbage(): Promise<void> {
    native.reportMemory(COLLECTION_PRESSURE);
    native.reportMemory(-COLLECTION_PRESSURE);
    await setTimeout(10); // Finalizers run on a later turn.
    await this.#awaitDraining();
  }

  #free(blocks: Block[]): Promise<unknown> {
    const earlier = this.#freeing;
    this.#freeing = this.#context.destroy(this.#giveUp(blocks)).then(() => earlier);
    return this.#freeing;
  }

  #giveUp(blocks: Block[]): number[] {
    this.#report(-blocks.reduce((sum, block) => sum + (block.reported ? block.capacity : 0), 0));
    return blocks.map((block) => block.id);
  }

  #report(change: number): void {
    this.#reportedBytes += change;
    native.reportMemory(change);
  }

  #outOfMemory(bytes: number, reason: string): GpuError {
    const message = `Cannot allocate ${bytes} bytes with ${this.liveBytes} in use: ${reason}`;
    return new GpuError('OUT_OF_MEMORY', message, { operation: 'alloc' });
  }
}
