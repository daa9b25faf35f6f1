import { checkArrayFor, type TypedArray } from '#support';
import type { Connection } from '../driver/connection.js';
import type { Encoder } from '../driver/encoder.js';
import type { Command } from '../engine/command.js';
import type { Label, Step } from '../engine/operation.js';
import { unfilledArray } from '../memory/host-arrays.js';
import { checkBuffer } from './arguments.js';
import type { DeviceCommand, User } from './operation.js';
import { Transfer } from './transfer.js';

const OPTIONS = ['waitFor', 'signal', 'into'];

/** `stream.read`: from a buffer to a typed array. */
export class Read extends Transfer implements DeviceCommand {
  readonly name = 'read';
  readonly options = OPTIONS;
  #abandoned = false;

  constructor(connection: Connection, src: unknown, into: unknown) {
    const view = checkBuffer(connection, 'src', src);
    const { dtype, length } = view;
    const owned = into === undefined;
    super(view, owned ? unfilledArray(dtype, length) : checkArrayFor('into', into, dtype, length), owned);
  }

  declare(user: User): void {
    user.use(this.view, 'read');
  }

  value(): TypedArray {
    return this.array;
  }

  /** After an abort the array is the caller's again. */
  abandon(): void {
    this.#abandoned = true;
  }

  issue(encoder: Encoder, command: Command): Step {
    if (this.bytes === 0) return 'done';
    const piece = this.claim(command);
    if (!piece) return 'wait';
    this.onDevice.push(piece);
    encoder.copy(piece.slot.address, this.address + piece.offset, piece.bytes, this.onHost);
    return this.claimed === this.bytes ? 'done' : 'more';
  }

  stepEnded(command: Command): void {
    const piece = this.onDevice.shift();
    if (!piece) return;
    if (this.wanted(command) && !this.copiesAtOnce()) {
      command.include(this.copyLater(command, piece, true).finally(piece.slot.release));
      return;
    }
    try {
      if (this.wanted(command)) this.copyNow(piece, true);
    } catch (error) {
      command.lane.failures.fail(command, error);
    }
    piece.slot.release();
  }

  label(): Label {
    return { kind: 'read', name: 'read', bytes: this.bytes };
  }

  protected override wanted(command: Command): boolean {
    return !this.#abandoned && super.wanted(command);
  }
}
