import { reportMemory, retainMemory } from '../driver/memory.js';
import type { Block } from './block-cache.js';

interface Hold {
  holders: number;
  /** Whether its buffer is done with it too. */
  idle: boolean;
  readonly letGo: () => void;
}

/** The blocks that an array from `mapBuffer` may still reach, itself or through Node's I/O. */
export class Quarantine {
  readonly #holds = new Map<Block, Hold>();
  readonly #onClear: (block: Block) => void;

  /** `onClear` gets each block that was {@link detain}ed, when no array can reach it any more. */
  constructor(onClear: (block: Block) => void) {
    this.#onClear = onClear;
  }

  /** Keeps the block's pages from being reused or freed, even with the device, until the returned function is called. */
  hold(block: Block): () => void {
    const hold = this.#holds.get(block) ?? { holders: 0, idle: false, letGo: retainMemory(block.id) };
    this.#holds.set(block, hold);
    hold.holders++;
    return () => {
      if (--hold.holders > 0) return;
      this.#holds.delete(block);
      hold.letGo();
      if (!hold.idle) return;
      reportMemory(-block.capacity);
      this.#onClear(block);
    };
  }

  /** Takes an idle block if an array may still reach it. */
  detain(block: Block): boolean {
    const hold = this.#holds.size > 0 ? this.#holds.get(block) : undefined;
    if (!hold) return false;
    hold.idle = true;
    reportMemory(block.capacity); // A detached array weighs nothing, so this is what brings its collection on.
    return true;
  }
}
