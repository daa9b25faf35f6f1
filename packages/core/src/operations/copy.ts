import { expectation } from '#support';
import { checkBuffer, type DeviceBuffer, SharedBuffer } from '../buffer.js';
import { native } from '../driver.js';
import type { Context } from '../engine/context.js';
import type { Label } from '../engine/operation.js';
import { addressOf } from '../memory/allocation.js';
import type { Recordable, User } from './recordable.js';

export class Copy implements Recordable {
  readonly load = 1;
  readonly quick = true;
  readonly #to: DeviceBuffer;
  readonly #from: DeviceBuffer;

  constructor(context: Context, to: DeviceBuffer, from: DeviceBuffer) {
    this.#to = checkBuffer(context, 'dst', to);
    this.#from = checkBuffer(context, 'src', from);
    if (from.dtype !== to.dtype)
      throw new TypeError(expectation("src's dtype", `dst's, ${to.dtype}`, from.dtype));
    if (from.length !== to.length) {
      throw new RangeError(expectation("src's length", `dst's, ${to.length}`, from.length));
    }
    if (Math.abs(addressOf(to) - addressOf(from)) < to.byteLength) {
      throw new RangeError('The source and the destination of a copy overlap');
    }
  }

  get likeness(): number {
    return -this.#to.byteLength;
  }

  declare(user: User): void {
    user.touch(this.#from, false);
    user.touch(this.#to, true);
  }

  issue(stream: number): 'done' {
    const to = this.#to;
    const from = this.#from;
    const hostToHost = to.allocation.onHost && from.allocation.onHost;
    if (to.byteLength > 0) native.copy(stream, addressOf(to), addressOf(from), to.byteLength, hostToHost);
    return 'done';
  }

  label(): Label {
    const fromHost = this.#from instanceof SharedBuffer;
    const toHost = this.#to instanceof SharedBuffer;
    const kind = fromHost === toHost ? 'copy' : fromHost ? 'write' : 'read';
    return { kind, name: kind, bytes: this.#to.byteLength };
  }
}
