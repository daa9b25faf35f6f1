import type { Device, Stream } from 'gpu-streams';

/** Mapping has a stream of its own so that it never queues behind a copy. */
type Role = 'map' | 'copy' | 'transform';

/** A loader's streams on its device, each made on first use. */
export class Streams {
  readonly device: Device;
  readonly #streams: Partial<Record<Role, Stream>> = {};

  constructor(device: Device) {
    this.device = device;
  }

  get(role: Role): Stream {
    // At normal priority, a gather kernel would wait for the consumer's whole grid.
    this.#streams[role] ??= this.device.createStream({ name: `loader ${role}`, priority: 'high' });
    return this.#streams[role];
  }

  close(): void {
    for (const stream of Object.values(this.#streams)) stream.close();
  }
}
