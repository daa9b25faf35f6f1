import { types } from 'node:util';
import { checkFunction, checkOptions } from '#support';
import type { Connection } from '../driver/connection.js';
import { withContext } from '../driver/devices.js';
import type { Encoder } from '../driver/encoder.js';
import { runRecords } from '../driver/submission.js';
import type { Command } from '../engine/command.js';
import type { Label } from '../engine/operation.js';
import { Access, type BufferLists } from './access.js';
import type { DeviceCommand, User } from './operation.js';
import { inCallersContext } from './user-code.js';

/** `stream.external`: lets another library enqueue on the native stream. */
export class External implements DeviceCommand {
  readonly name = 'external';
  /** There is no telling how much another library enqueues. A BLAS call is a few kernels. */
  readonly load = 16;
  readonly direct = true;
  readonly #access: Access;
  readonly #enqueue: (handle: bigint) => unknown;
  readonly #title: string;

  constructor(connection: Connection, access: BufferLists, fn: (handle: bigint) => unknown) {
    this.#enqueue = inCallersContext(checkFunction('fn', fn));
    this.#title = String(fn.name) || 'external';
    this.#access = new Access(
      connection,
      checkOptions('external', access, ['reads', 'writes', 'overwrites'], 'access'),
    );
  }

  declare(user: User): void {
    this.#access.declare(user);
  }

  issue(_encoder: Encoder, { lane: { track, services } }: Command): 'done' {
    runRecords(track.id);
    const { handle } = track.info;
    const result = withContext(services.connection, () => this.#access.lend(() => this.#enqueue(handle)));
    if (types.isPromise(result)) {
      throw new TypeError('The function given to external must enqueue its work before it returns');
    }
    return 'done';
  }

  label(): Label {
    return { kind: 'external', name: this.#title };
  }
}
