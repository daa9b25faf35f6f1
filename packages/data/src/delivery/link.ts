import type { Device, SharedBuffer, Stream } from 'gpu-streams';
import type { Crew, Selection } from '#native';
import type { Column } from '../storage/column.js';

/** Mapping has a stream of its own so that it never queues behind a copy. */
type Role = 'map' | 'copy' | 'transform';

/** What it takes to move rows to a device: threads that gather them, and streams, each made on first use. */
export class Link implements Disposable {
  readonly device: Device;
  readonly #crew: Crew;
  readonly #streams: Partial<Record<Role, Stream>> = {};

  constructor(device: Device, crew: Crew) {
    this.device = device;
    this.#crew = crew;
  }

  /** The bytes that the device's `memoryLimit` has left. */
  get room(): number {
    return Math.max(0, this.device.memoryLimit - this.device.stats().liveBytes);
  }

  stream(role: Role): Stream {
    // At normal priority, a gather kernel would wait for the consumer's whole grid.
    this.#streams[role] ??= this.device.createStream({ name: `loader ${role}`, priority: 'high' });
    return this.#streams[role];
  }

  /** Gathers samples into shared memory. Later commands on it see them, and zeros after them. */
  async gather(target: SharedBuffer, column: Column, samples: Selection): Promise<void> {
    const mapped = await this.stream('map').mapBuffer(target, 'write');
    await column.gather(this.#crew, samples, mapped, { bypassCache: this.device.info.kind === 'gpu' });
    this.stream('copy').unmapBuffer(target);
  }

  [Symbol.dispose](): void {
    for (const stream of Object.values(this.#streams)) stream.close();
  }
}
