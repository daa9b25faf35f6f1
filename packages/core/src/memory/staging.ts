import type { Connection } from '../driver/connection.js';
import { allocateOffThread } from '../driver/memory.js';
import type { Lane } from '../engine/lane.js';

const MIB = 2 ** 20;
const SLAB_BYTES = 16 * MIB;
const MAX_SLABS = 16;
/** So that a stream stuck behind a long kernel leaves room for the others. */
const MAX_LANE_BYTES = 40 * MIB;
const ALIGNMENT = 256;

interface Gap {
  start: number;
  end: number;
}

/** One page-locked allocation, handed out first fit. */
class Slab {
  readonly id: number;
  /** Sorted, and never adjacent. */
  readonly #gaps: Gap[];

  constructor(id: number, address: number) {
    this.id = id;
    this.#gaps = [{ start: address, end: address + SLAB_BYTES }];
  }

  get idle(): boolean {
    return this.#gaps.some((gap) => gap.end - gap.start === SLAB_BYTES);
  }

  take(size: number): number | undefined {
    const index = this.#gaps.findIndex((gap) => gap.end - gap.start >= size);
    const gap = this.#gaps[index];
    if (!gap) return undefined;
    gap.start += size;
    if (gap.start === gap.end) this.#gaps.splice(index, 1);
    return gap.start - size;
  }

  put(start: number, end: number): void {
    const gaps = this.#gaps;
    const index = gaps.findLastIndex((gap) => gap.start < start) + 1;
    const before = index > 0 ? gaps[index - 1] : undefined;
    const after = gaps[index];
    if (before?.end === start && after?.start === end) {
      before.end = after.end;
      gaps.splice(index, 1);
    } else if (before?.end === start) before.end = end;
    else if (after?.start === end) after.start = start;
    else gaps.splice(index, 0, { start, end });
  }
}

export interface Slot {
  readonly address: number;
  release(): void;
}

/**
 * Page-locked memory that reads and writes pass through, since a copy to or from ordinary memory would block
 * its caller. Only the command at the head of a backlog takes slots, so every slot that is taken comes back.
 */
export class Staging {
  readonly #connection: Connection;
  #slabs: Slab[] = [];
  readonly #starved = new Set<Lane>();
  readonly #takenBy = new WeakMap<Lane, number>();
  #canGrow = true;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  get bytes(): number {
    return this.#slabs.length * SLAB_BYTES;
  }

  /** A slot, or nothing for now, in which case the lane is woken when it is worth asking again. */
  take(bytes: number, lane: Lane): Slot | undefined {
    const size = Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
    const taken = this.#takenBy.get(lane) ?? 0;
    if (taken + size <= MAX_LANE_BYTES) {
      for (const slab of this.#slabs) {
        const address = slab.take(size);
        if (address === undefined) continue;
        this.#takenBy.set(lane, taken + size);
        return { address, release: () => this.#put(slab, address, size, lane) };
      }
      // If it cannot grow, transfers take turns with what there is.
      if (this.#canGrow && this.#slabs.length < MAX_SLABS) this.grow().catch(() => {});
    }
    this.#starved.add(lane);
    return undefined;
  }

  async grow(): Promise<void> {
    this.#canGrow = false;
    const { id, address } = await allocateOffThread(this.#connection, 'staging', SLAB_BYTES);
    this.#slabs.push(new Slab(id, address));
    this.#canGrow = true;
    this.#wakeStarved();
  }

  /** Frees the idle slabs but for the first. */
  trim(): Promise<void> {
    const idle = this.#slabs.slice(1).filter((slab) => slab.idle);
    this.#slabs = this.#slabs.filter((slab) => !idle.includes(slab));
    return this.#connection.destroy(idle.map((slab) => slab.id));
  }

  forget(): void {
    this.#slabs = [];
  }

  #put(slab: Slab, address: number, size: number, lane: Lane): void {
    slab.put(address, address + size);
    this.#takenBy.set(lane, (this.#takenBy.get(lane) as number) - size);
    if (this.#starved.size > 0) this.#wakeStarved();
  }

  #wakeStarved(): void {
    for (const lane of this.#starved) lane.wake();
    this.#starved.clear();
  }
}
