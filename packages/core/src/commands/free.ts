import { checkFunction } from '#support';
import type { Connection } from '../driver/connection.js';
import type { Scope } from '../engine/scope.js';
import { addressOf } from '../memory/allocation.js';
import type { View } from '../memory/view.js';
import { checkBuffer } from './arguments.js';
import type { DeviceCommand, HostCommand, User } from './operation.js';
import { inScope } from './user-code.js';

const OPTIONS = ['waitFor', 'callback'];

abstract class Freeing {
  readonly name = 'free';
  readonly options = OPTIONS;
  protected readonly views: View[];

  constructor(connection: Connection, given: unknown) {
    const buffers: unknown[] = Array.isArray(given) ? given : [given];
    this.views = Array.from(buffers, (buffer) => checkBuffer(connection, 'each buffer to free', buffer));
    if (new Set(this.views).size < this.views.length)
      throw new TypeError('The same buffer is given to free twice');
    if (this.views.some((view) => view.derived))
      throw new TypeError('A view cannot be freed: free its buffer, or close the view');
  }

  declare(user: User): void {
    for (const view of this.views) user.use(view, 'order');
  }

  accept(): void {
    for (const view of this.views) view.close();
  }
}

/** `stream.free`: closes buffers, whose memory returns to the pool at this point of the stream. */
export class Free extends Freeing implements DeviceCommand {
  readonly load = 0;

  issue(): 'done' {
    return 'done';
  }
}

/** The same with a callback, which takes the place of a wrapped buffer's `release`. */
export class FreeWithCallback extends Freeing implements HostCommand {
  readonly essential = true;
  readonly #call: (scope: Scope, pointers: bigint[]) => Promise<unknown> | undefined;

  constructor(connection: Connection, given: unknown, callback: (pointers: bigint[]) => unknown) {
    super(connection, given);
    this.#call = inScope(checkFunction('callback', callback));
    if (this.views.some(({ allocation }) => !allocation.block && allocation.heldByGraph)) {
      throw new TypeError('A graph still holds this wrapped memory: close it, and await its replays, first');
    }
  }

  override accept(): void {
    for (const { allocation } of this.views) allocation.memory.disown(allocation);
    super.accept();
  }

  run(scope: Scope): Promise<unknown> | undefined {
    return this.#call(
      scope,
      this.views.map((view) => BigInt(addressOf(view))),
    );
  }
}
