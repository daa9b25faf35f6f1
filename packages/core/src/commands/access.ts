import type { Connection } from '../driver/connection.js';
import { lendAddresses, type View } from '../memory/view.js';
import { checkBuffers } from './arguments.js';
import type { User } from './operation.js';

export interface BufferLists {
  reads?: readonly unknown[] | undefined;
  writes?: readonly unknown[] | undefined;
  overwrites?: readonly unknown[] | undefined;
}

/** The buffers that another library's work says it uses. */
export class Access {
  readonly #reads: View[];
  readonly #writes: View[];
  readonly #overwrites: View[];

  constructor(connection: Connection, { reads = [], writes = [], overwrites = [] }: BufferLists) {
    this.#reads = checkBuffers(connection, 'reads', reads);
    this.#writes = checkBuffers(connection, 'writes', writes);
    this.#overwrites = checkBuffers(connection, 'overwrites', overwrites);
  }

  declare(user: User): void {
    for (const view of this.#reads) user.use(view, 'read');
    for (const view of this.#writes) user.use(view, 'update');
    for (const view of this.#overwrites) user.use(view, 'overwrite');
  }

  /** Adds a buffer that was made after the command had been queued. */
  addOverwritten(view: View): void {
    this.#overwrites.push(view);
  }

  /** Calls `fn`, which may ask these buffers for their pointers even if they have been closed since. */
  lend<T>(fn: () => T): T {
    return lendAddresses([...this.#reads, ...this.#writes, ...this.#overwrites], fn);
  }
}
