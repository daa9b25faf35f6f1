import { GpuError } from '#support';
import type { Connection } from '../driver/connection.js';
import { Unmapping } from '../memory/mappings.js';
import { checkShared, lastCheck } from './arguments.js';
import type { DeviceCommand, User } from './operation.js';

function notMapped(): GpuError {
  return new GpuError('NOT_MAPPED', 'No mapping lies within this buffer', { operation: 'unmapBuffer' });
}

/** `stream.unmapBuffer`: takes back the mappings within a shared buffer. */
export class UnmapBuffer extends Unmapping implements DeviceCommand {
  readonly name = 'unmapBuffer';

  readonly #mayBeInUse: boolean;

  /** `mayBeInUse` is false only for arrays that the library alone has had, and whose I/O it has awaited. */
  constructor(connection: Connection, buffer: unknown, mayBeInUse = true) {
    const { allocation, offset, byteLength } = checkShared(connection, buffer);
    const mappings = allocation.mappings.within(offset, offset + byteLength);
    if (mappings.length === 0) throw notMapped();
    super(mappings);
    this.#mayBeInUse = mayBeInUse;
  }

  declare(user: User): void {
    for (const mapping of this.mappings) {
      if (mapping.ended && user === lastCheck) throw notMapped();
      user.order(mapping);
    }
  }

  accept(): void {
    for (const mapping of this.mappings) {
      mapping.end();
      mapping.detach(this.#mayBeInUse);
    }
  }
}
