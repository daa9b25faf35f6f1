import { types } from 'node:util';
import { createArray, type DType, type TypedArray } from '#support';
import { native } from '../driver.js';
import type { Command } from '../engine/command.js';
import type { DeviceOperation, Label, Step } from '../engine/operation.js';
import { addressOf, type Region } from '../memory/allocation.js';
import { copyInTurn } from '../memory/host-copy.js';
import type { Slot } from '../memory/staging.js';

const PIECE_BYTES = 2 * 2 ** 20;
/** A copy up to this size costs less than putting it off. */
const INLINE_BYTES = 32 * 2 ** 10;
/** From this size on, another thread is worth waking. */
const OFF_THREAD_BYTES = 512 * 2 ** 10;

interface Piece {
  readonly slot: Slot;
  readonly offset: number;
  readonly bytes: number;
}

/** Moves bytes between a typed array and the device, a piece at a time, through staging slots. */
abstract class Transfer {
  readonly load = 1;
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

  constructor(region: Region, array: TypedArray, owned: boolean) {
    this.address = addressOf(region);
    this.onHost = region.allocation.onHost;
    this.bytes = region.byteLength;
    this.array = array;
    this.stable = owned || (this.bytes >= OFF_THREAD_BYTES && types.isSharedArrayBuffer(array.buffer));
  }

  protected claim({ lane }: Command): Piece | undefined {
    const bytes = Math.min(PIECE_BYTES, this.bytes - this.claimed);
    const slot = bytes > 0 ? lane.context.staging.take(bytes, lane) : undefined;
    if (!slot) return undefined;
    this.claimed += bytes;
    return { slot, offset: this.claimed - bytes, bytes };
  }

  protected copyNow({ slot, offset, bytes }: Piece, toArray: boolean): void {
    native.hostCopy(this.array, offset - this.arrayStart, slot.address, bytes, toArray);
  }

  protected async copyLater(command: Command, piece: Piece, toArray: boolean): Promise<void> {
    const { slot, offset, bytes } = piece;
    if (this.stable && bytes >= OFF_THREAD_BYTES) {
      const copy = native.hostCopyAsync(this.array, offset - this.arrayStart, slot.address, bytes, toArray);
      return command.lane.context.guard(copy);
    }
    return copyInTurn(() => {
      if (this.wanted(command)) this.copyNow(piece, toArray);
    });
  }

  protected wanted(command: Command): boolean {
    return !command.failure;
  }
}

export class Write extends Transfer implements DeviceOperation {
  /** True until `write` returns, for an array that the caller may change after that. */
  #atCall: boolean;
  #sent = 0;
  /** Pieces with a slot that have not gone to the device, and those of them that are ready to. */
  readonly #unsent = new Set<Piece>();
  readonly #filled: Piece[] = [];

  constructor(region: Region, array: TypedArray, borrow: boolean) {
    super(region, array, false);
    this.#atCall = !borrow;
  }

  issue(stream: number, command: Command): Step {
    this.#stage(command);
    const piece = this.#filled.shift();
    if (!piece) return 'wait';
    this.#unsent.delete(piece);
    this.onDevice.push(piece);
    native.copy(stream, this.address + piece.offset, piece.slot.address, piece.bytes, this.onHost);
    this.#sent += piece.bytes;
    return this.#sent === this.bytes ? 'done' : 'more';
  }

  /** Called as `write` returns: takes a copy of whatever has not been staged yet. */
  snapshot(dtype: DType): void {
    if (!this.#atCall) return;
    this.#atCall = false;
    if (this.claimed === this.bytes) return;
    const { buffer, byteOffset, BYTES_PER_ELEMENT } = this.array;
    const length = (this.bytes - this.claimed) / BYTES_PER_ELEMENT;
    this.array = createArray(dtype, createArray(dtype, buffer, byteOffset + this.claimed, length));
    this.arrayStart = this.claimed;
    this.stable = true;
  }

  landed(): void {
    this.onDevice.shift()?.slot.release();
  }

  end(): void {
    for (const { slot } of this.#unsent) slot.release();
  }

  label(): Label {
    return { kind: 'write', name: 'write', bytes: this.bytes };
  }

  #stage(command: Command): void {
    for (let piece = this.claim(command); piece; piece = this.claim(command)) {
      const staged = piece;
      this.#unsent.add(staged);
      if (this.#atCall || this.bytes <= INLINE_BYTES) {
        this.copyNow(staged, false);
        this.#filled.push(staged);
        return;
      }
      command.include(this.copyLater(command, staged, false).then(() => void this.#filled.push(staged)));
    }
  }
}

export class Read extends Transfer implements DeviceOperation {
  /** Set by an abort, after which the array is the caller's again. */
  abandoned = false;

  issue(stream: number, command: Command): Step {
    const piece = this.claim(command);
    if (!piece) return 'wait';
    this.onDevice.push(piece);
    native.copy(stream, piece.slot.address, this.address + piece.offset, piece.bytes, this.onHost);
    return this.claimed === this.bytes ? 'done' : 'more';
  }

  landed(command: Command): void {
    const piece = this.onDevice.shift();
    if (!piece) return;
    if (this.wanted(command) && this.bytes > INLINE_BYTES) {
      command.include(this.copyLater(command, piece, true).finally(piece.slot.release));
      return;
    }
    try {
      if (this.wanted(command)) this.copyNow(piece, true);
    } catch (error) {
      command.lane.context.failures.fail(command, error);
    }
    piece.slot.release();
  }

  label(): Label {
    return { kind: 'read', name: 'read', bytes: this.bytes };
  }

  protected override wanted(command: Command): boolean {
    return !this.abandoned && super.wanted(command);
  }
}
