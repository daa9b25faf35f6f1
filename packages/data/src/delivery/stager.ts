import type { Device, GpuEvent, SharedBuffer, Stream } from 'gpu-streams';
import { fillShared } from '#foreign';
import type { IoThreads, Selection } from '#native';
import type { RowSource } from '../storage/column.js';

/** Each has a stream of its own, so that none queues behind another. */
type Role = 'map' | 'copy' | 'gather' | 'transform';

/** What it takes to move rows to a device: threads that gather them, and streams, each made on first use. */
export class Stager implements Disposable {
  readonly device: Device;
  readonly #ioThreads: IoThreads;
  readonly #streams: Partial<Record<Role, Stream>> = {};
  #lastUnmapping: GpuEvent | undefined;

  constructor(device: Device, ioThreads: IoThreads) {
    this.device = device;
    this.#ioThreads = ioThreads;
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
  async gather(target: SharedBuffer, column: RowSource, samples: Selection): Promise<void> {
    const options = { byteLength: target.byteLength, bypassCache: this.device.info.kind === 'gpu' };
    const write = (mapped: ArrayBufferView) => column.gather(this.#ioThreads, samples, mapped, options);
    this.#lastUnmapping = (
      await fillShared(target, [this.stream('map'), this.stream('copy')], write)
    ).unmapped;
  }

  /** Resolves once every finished {@link gather} has let go of its memory, which its unmapping holds for a while. */
  async whenUnmapped(): Promise<void> {
    await Promise.allSettled([this.#lastUnmapping]);
  }

  [Symbol.dispose](): void {
    for (const stream of Object.values(this.#streams)) stream.close();
  }
}
