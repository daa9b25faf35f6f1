/** One allocation of the driver. */
export interface Block {
  readonly id: number;
  readonly address: number;
  readonly capacity: number;
  readonly shared: boolean;
  /** Whether the garbage collector has been told of it. */
  readonly reported: boolean;
}

const MIN_CAPACITY = 512;
const LARGE_PAGE = 2 ** 21;

/** Rounds up by at most an eighth, or one large page, so that nearby sizes share blocks. */
export function capacityFor(bytes: number): number {
  if (bytes <= MIN_CAPACITY) return MIN_CAPACITY;
  const step = bytes >= 8 * LARGE_PAGE ? LARGE_PAGE : 1 << (28 - Math.clz32(bytes));
  return Math.ceil(bytes / step) * step;
}

/** Idle blocks, by kind and capacity. */
export class BlockCache {
  bytes = 0;
  /** Shared blocks are filed under their negated capacity. */
  readonly #bins = new Map<number, Block[]>();

  take(capacity: number, shared: boolean): Block | undefined {
    const block = this.#bins.get(shared ? -capacity : capacity)?.pop();
    if (block) this.bytes -= capacity;
    return block;
  }

  put(block: Block): void {
    const key = block.shared ? -block.capacity : block.capacity;
    const bin = this.#bins.get(key);
    if (bin) bin.push(block);
    else this.#bins.set(key, [block]);
    this.bytes += block.capacity;
  }

  /** Takes blocks out, the sizes first seen first, until at most `bytes` are left. */
  shrinkTo(bytes: number): Block[] {
    const evicted: Block[] = [];
    for (const [key, bin] of this.#bins) {
      while (this.bytes > bytes && bin.length > 0) evicted.push(this.take(Math.abs(key), key < 0) as Block);
      if (bin.length === 0) this.#bins.delete(key);
    }
    return evicted;
  }
}
