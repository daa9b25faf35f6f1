import { constants } from 'node:buffer';
import { checkChoice, type TypedArray } from '#support';
import type { Connection } from '../driver/connection.js';
import type { Encoder } from '../driver/encoder.js';
import type { Command } from '../engine/command.js';
import { assertUnmapped } from '../memory/allocation.js';
import type { Mapping } from '../memory/mapping.js';
import type { View } from '../memory/view.js';
import { checkShared } from './arguments.js';
import type { DeviceCommand, Usage, User } from './operation.js';

const OPTIONS = ['waitFor', 'signal'];
const USAGES = { read: 'read', write: 'reset', readwrite: 'update' } as const;

/** `stream.mapBuffer`: gives the host a shared buffer's own memory. */
export class MapBuffer implements DeviceCommand {
  readonly name = 'mapBuffer';
  readonly options = OPTIONS;
  readonly load = 1;
  /** The public buffer, which must not be collected, and so closed, while it is mapped. */
  readonly #buffer: object;
  readonly #view: View;
  readonly #usage: Usage;
  #mapping!: Mapping;
  #array: TypedArray | undefined;

  constructor(connection: Connection, buffer: object, mode: unknown) {
    this.#usage = USAGES[checkChoice('mode', mode, ['read', 'write', 'readwrite'])];
    this.#view = checkShared(connection, buffer);
    this.#buffer = buffer;
    assertUnmapped(this.#view, 'buffer');
    if (this.#view.byteLength > constants.MAX_LENGTH) {
      throw new RangeError(`This Node.js maps at most ${constants.MAX_LENGTH} bytes at once: map a view`);
    }
  }

  /** So that it is known at once whether there will be anything to unmap. */
  get direct(): boolean {
    return this.#mapping.needsDriver;
  }

  declare(user: User): void {
    user.use(this.#view, this.#usage);
  }

  accept(): void {
    this.#mapping = this.#view.map();
  }

  issue(encoder: Encoder): 'done' {
    this.#mapping.encodeMap(encoder, this.#usage !== 'read');
    return 'done';
  }

  end(command: Command): void {
    if (command.failure) this.#mapping.fail();
  }

  value(): TypedArray {
    this.#mapping.assertLive();
    this.#array ??= this.#mapping.expose(this.#view.dtype, this.#buffer);
    return this.#array;
  }

  abandon(): void {
    this.#view.allocation.memory.mappings.abandon([this.#mapping]);
  }
}
