import { types } from 'node:util';
import type { TypedArray } from '#support';
import { COPY_THREADS, copyOffThread, copyOnThisThread, type HostCopy } from '../driver/host-copy.js';
import type { Command } from '../engine/command.js';
import { addressOf } from '../memory/allocation.js';
import { HUGE_PAGES_BYTES } from '../memory/host-arrays.js';
import { copyInTurn, hasTimeToCopy } from '../memory/host-copy.js';
import type { Slot } from '../memory/staging.js';
import type { View } from '../memory/view.js';

const PIECE_BYTES = 2 * 2 ** 20;
/** A copy up to this size costs less than putting it off. */
const INLINE_BYTES = 32 * 2 ** 10;
/** From this size on, another thread is worth waking. */
const OFF_THREAD_BYTES = 512 * 2 ** 10;
/** An array of this size does not stay in the CPU's cache. */
const LARGE_BYTES = 8 * 2 ** 20;
/** Writing past the cache has a fixed cost, which is not repaid below this size. */
const STREAMING_BYTES = 16 * 2 ** 10;

export interface Piece {
  readonly slot: Slot;
  readonly offset: number;
  readonly bytes: number;
}

/** Moves bytes between a typed array and the device, a piece at a time, through staging slots. */
export abstract class Transfer {
  readonly load = 1;
  protected readonly view: View;
  protected readonly address: number;
  protected readonly onHost: boolean;
  protected readonly bytes: number;
  protected array: TypedArray;
  /** The byte of the transfer that `array` starts with. */
  protected arrayStart = 0;
  /** Whether another thread copies the pieces. Then `array` is one that nobody can detach or shrink. */
  protected offThread: boolean;
  /** Whether `array` was allocated for this transfer. */
  readonly #owned: boolean;
  /** The bytes that have been given a slot. */
  protected claimed = 0;
  protected readonly onDevice: Piece[] = [];

  constructor(view: View, array: TypedArray, owned: boolean) {
    this.view = view;
    this.address = addressOf(view);
    this.onHost = view.allocation.onHost;
    this.bytes = view.byteLength;
    this.array = array;
    this.#owned = owned;
    // Where several threads can share each piece of a new array, that is faster until it has huge pages.
    this.offThread =
      this.bytes >= OFF_THREAD_BYTES &&
      (owned ? this.bytes >= HUGE_PAGES_BYTES || COPY_THREADS < 4 : types.isSharedArrayBuffer(array.buffer));
  }

  protected claim({ lane }: Command): Piece | undefined {
    const bytes = Math.min(PIECE_BYTES, this.bytes - this.claimed);
    const slot = bytes > 0 ? this.view.allocation.memory.staging.take(bytes, lane) : undefined;
    if (!slot) return undefined;
    this.claimed += bytes;
    return { slot, offset: this.claimed - bytes, bytes };
  }

  /** Whether to copy at once. A transfer of one piece does if it can, since putting that off adds to its latency. */
  protected copiesAtOnce(): boolean {
    return this.bytes <= INLINE_BYTES || (this.bytes <= PIECE_BYTES && !this.offThread && hasTimeToCopy());
  }

  protected copyNow(piece: Piece, toArray: boolean): void {
    copyOnThisThread(this.#copyOf(piece, toArray));
  }

  protected async copyLater(command: Command, piece: Piece, toArray: boolean): Promise<void> {
    if (this.offThread && piece.bytes >= OFF_THREAD_BYTES) {
      const { connection } = this.view.allocation;
      return copyOffThread(connection, this.#copyOf(piece, toArray), () => this.wanted(command));
    }
    return copyInTurn(() => {
      if (this.wanted(command)) this.copyNow(piece, toArray);
    });
  }

  protected wanted(command: Command): boolean {
    return !command.failure;
  }

  #copyOf({ slot, offset, bytes }: Piece, toArray: boolean): HostCopy {
    // Only the device reads a slot. The pages of a new array are in the cache already, from being cleared.
    const streaming = toArray ? this.bytes >= LARGE_BYTES && !this.#owned : this.bytes >= STREAMING_BYTES;
    return [this.array, offset - this.arrayStart, slot.address, bytes, toArray, streaming];
  }
}
