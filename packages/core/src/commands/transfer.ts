import { types } from 'node:util';
import type { TypedArray } from '#support';
import { copyOffThread, copyOnThisThread } from '../driver/host-copy.js';
import type { Command } from '../engine/command.js';
import { addressOf } from '../memory/allocation.js';
import { copyInTurn } from '../memory/host-copy.js';
import type { Slot } from '../memory/staging.js';
import type { View } from '../memory/view.js';

const PIECE_BYTES = 2 * 2 ** 20;
/** A copy up to this size costs less than putting it off. */
export const INLINE_BYTES = 32 * 2 ** 10;
/** From this size on, another thread is worth waking. */
const OFF_THREAD_BYTES = 512 * 2 ** 10;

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
  /** Whether nobody can detach or shrink `array`, so that another thread may use it. */
  protected stable: boolean;
  /** The bytes that have been given a slot. */
  protected claimed = 0;
  protected readonly onDevice: Piece[] = [];

  constructor(view: View, array: TypedArray, owned: boolean) {
    this.view = view;
    this.address = addressOf(view);
    this.onHost = view.allocation.onHost;
    this.bytes = view.byteLength;
    this.array = array;
    this.stable = owned || (this.bytes >= OFF_THREAD_BYTES && types.isSharedArrayBuffer(array.buffer));
  }

  protected claim({ lane }: Command): Piece | undefined {
    const bytes = Math.min(PIECE_BYTES, this.bytes - this.claimed);
    const slot = bytes > 0 ? this.view.allocation.memory.staging.take(bytes, lane) : undefined;
    if (!slot) return undefined;
    this.claimed += bytes;
    return { slot, offset: this.claimed - bytes, bytes };
  }

  protected copyNow({ slot, offset, bytes }: Piece, toArray: boolean): void {
    copyOnThisThread(this.array, offset - this.arrayStart, slot.address, bytes, toArray);
  }

  protected async copyLater(command: Command, piece: Piece, toArray: boolean): Promise<void> {
    const { slot, offset, bytes } = piece;
    if (this.stable && bytes >= OFF_THREAD_BYTES) {
      const { connection } = this.view.allocation;
      return copyOffThread(connection, this.array, offset - this.arrayStart, slot.address, bytes, toArray);
    }
    return copyInTurn(() => {
      if (this.wanted(command)) this.copyNow(piece, toArray);
    });
  }

  protected wanted(command: Command): boolean {
    return !command.failure;
  }
}
