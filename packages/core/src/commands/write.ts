import { checkArrayFor, checkFlag } from '#support';
import type { Connection } from '../driver/connection.js';
import type { Encoder } from '../driver/encoder.js';
import type { Command } from '../engine/command.js';
import type { Label, Step } from '../engine/operation.js';
import { releaseSnapshot, takeSnapshot } from '../memory/host-arrays.js';
import { checkBuffer } from './arguments.js';
import type { DeviceCommand, User } from './operation.js';
import { type Piece, Transfer } from './transfer.js';

const OPTIONS = ['waitFor', 'borrow'];

/** `stream.write`: from a typed array to a buffer. */
export class Write extends Transfer implements DeviceCommand {
  readonly name = 'write';
  readonly options = OPTIONS;
  /** True until `write` returns, for an array that the caller may change after that. */
  #atCall: boolean;
  #hasSnapshot = false;
  #sent = 0;
  /** Pieces with a slot that have not gone to the device, and those of them that are ready to. */
  readonly #unsent = new Set<Piece>();
  readonly #filled: Piece[] = [];

  constructor(connection: Connection, dst: unknown, values: unknown, borrow: unknown) {
    const borrowed = checkFlag('borrow', borrow, false);
    const view = checkBuffer(connection, 'dst', dst);
    super(view, checkArrayFor('the array', values, view.dtype, view.length), false);
    this.#atCall = !borrowed;
  }

  declare(user: User): void {
    user.use(this.view, 'overwrite');
  }

  queued(command: Command): void {
    try {
      this.#snapshot();
    } catch (error) {
      command.lane.failures.fail(command, error); // The host has no memory for the copy.
    }
  }

  issue(encoder: Encoder, command: Command): Step {
    if (this.bytes === 0) return 'done';
    this.#stage(command);
    const piece = this.#filled.shift();
    if (!piece) return 'wait';
    this.#unsent.delete(piece);
    this.onDevice.push(piece);
    encoder.copy(this.address + piece.offset, piece.slot.address, piece.bytes, this.onHost);
    this.#sent += piece.bytes;
    return this.#sent === this.bytes ? 'done' : 'more';
  }

  stepEnded(): void {
    this.onDevice.shift()?.slot.release();
  }

  end(): void {
    for (const { slot } of this.#unsent) slot.release();
    if (this.#hasSnapshot) releaseSnapshot(this.array);
  }

  label(): Label {
    return { kind: 'write', name: 'write', bytes: this.bytes };
  }

  /** Takes a copy of whatever has not been staged yet. */
  #snapshot(): void {
    if (!this.#atCall) return;
    this.#atCall = false;
    if (this.claimed === this.bytes) return;
    this.array = takeSnapshot(this.view.dtype, this.array, this.claimed, this.bytes - this.claimed);
    this.#hasSnapshot = true;
    this.arrayStart = this.claimed;
    this.offThread = true;
  }

  #stage(command: Command): void {
    for (let piece = this.claim(command); piece; piece = this.claim(command)) {
      const staged = piece;
      this.#unsent.add(staged);
      if (this.#atCall || this.copiesAtOnce()) {
        this.copyNow(staged, false);
        this.#filled.push(staged);
        return;
      }
      command.include(this.copyLater(command, staged, false).then(() => void this.#filled.push(staged)));
    }
  }
}
