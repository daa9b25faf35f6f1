import { expectation, wrongType } from '#support';
import type { Connection } from '../driver/connection.js';
import type { Encoder } from '../driver/encoder.js';
import type { Label } from '../engine/operation.js';
import { addressOf } from '../memory/allocation.js';
import type { View } from '../memory/view.js';
import { checkBuffer } from './arguments.js';
import type { Recordable, User } from './operation.js';

/** `stream.copy`: from one buffer to another. */
export class Copy implements Recordable {
  readonly name = 'copy';
  readonly load = 1;
  readonly quick = true;
  readonly #to: View;
  readonly #from: View;

  constructor(connection: Connection, dst: unknown, src: unknown) {
    const { to, from } = checkSides(connection, dst, src);
    if (from.length !== to.length) {
      throw new RangeError(expectation("src's length", `dst's, ${to.length}`, from.length));
    }
    if (Math.abs(addressOf(to) - addressOf(from)) < to.byteLength) {
      throw new RangeError('The source and the destination of a copy overlap');
    }
    this.#to = to;
    this.#from = from;
  }

  get likeness(): number {
    return -this.#to.byteLength;
  }

  declare(user: User): void {
    user.use(this.#from, 'read');
    user.use(this.#to, 'overwrite');
  }

  issue(encoder: Encoder): 'done' {
    const to = this.#to;
    const from = this.#from;
    const hostToHost = to.allocation.onHost && from.allocation.onHost;
    if (to.byteLength > 0) encoder.copy(addressOf(to), addressOf(from), to.byteLength, hostToHost);
    return 'done';
  }

  label(): Label {
    return copyLabel(this.#to, this.#from, this.#to.byteLength);
  }
}

/** Checks that a command may touch both buffers of a copy, and that they have one dtype. */
export function checkSides(connection: Connection, dst: unknown, src: unknown): { to: View; from: View } {
  const to = checkBuffer(connection, 'dst', dst);
  const from = checkBuffer(connection, 'src', src);
  if (from.dtype !== to.dtype) throw wrongType("src's dtype", `dst's, ${to.dtype}`, from.dtype);
  return { to, from };
}

/** A trace shows a copy from or to a shared buffer as a transfer. */
export function copyLabel(to: View, from: View, bytes: number): Label {
  const kind = from.shared === to.shared ? 'copy' : from.shared ? 'write' : 'read';
  return { kind, name: kind, bytes };
}
