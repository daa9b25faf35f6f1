import { reportMemory, retainMemory } from '../driver/memory.js';
import type { Block } from './block-cache.js';

/** Shared by all devices, since a registry that is itself collected never calls back. */
const arrays = new FinalizationRegistry<() => void>((release) => release());

interface Hold {
  arrays: number;
  /** Whether its buffer is done with it too. */
  idle: boolean;
  readonly letGo: () => void;
}

/** The blocks that an array from `mapBuffer` may still reach after its mapping has ended. */
export class Quarantine {
  readonly #holds = new Map<Block, Hold>();
  readonly #condemned = new WeakSet<Block>();
  readonly #onClear: (block: Block) => void;

  /** `onClear` gets each block that was {@link detain}ed, when no array can reach it any more. */
  constructor(onClear: (block: Block) => void) {
    this.#onClear = onClear;
  }

  /** For an array that was transferred. Its successor keeps the pages by itself, and the block is never reused. */
  condemn(block: Block): void {
    this.#condemned.add(block);
  }

  isCondemned(block: Block): boolean {
    return this.#condemned.has(block);
  }

  /** Keeps the block's pages from being reused or freed until `array` has been collected. */
  holdFor(array: ArrayBuffer, block: Block): void {
    arrays.register(array, this.#hold(block));
  }

  /** Takes an idle block if an array may still reach it. */
  detain(block: Block): boolean {
    const hold = this.#holds.size > 0 ? this.#holds.get(block) : undefined;
    if (!hold) return false;
    hold.idle = true;
    reportMemory(block.capacity); // A detached array weighs nothing, so this is what brings its collection on.
    return true;
  }

  /** A method of its own, so that the function returned cannot keep the array alive. */
  #hold(block: Block): () => void {
    const hold = this.#holds.get(block) ?? { arrays: 0, idle: false, letGo: retainMemory(block.id) };
    this.#holds.set(block, hold);
    hold.arrays++;
    return () => {
      if (--hold.arrays > 0) return;
      this.#holds.delete(block);
      hold.letGo();
      if (!hold.idle) return;
      reportMemory(-block.capacity);
      this.#onClear(block);
    };
  }
}
