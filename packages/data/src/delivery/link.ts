import type { Device, GpuEvent, SharedBuffer, Stream } from 'gpu-streams';
import { unmapIdle } from '#foreign';
import type { Crew, Selection } from '#native';
import type { RowSource } from '../storage/column.js';

/** Each has a stream of its own, so that none queues behind another. */
type Role = 'map' | 'copy' | 'gather' | 'transform';

/** What it takes to move rows to a device: threads that gather them, and streams, each made on first use. */
export class Link implements Disposable {
  readonly device: Device;
  readonly #crew: Crew;
  readonly #streams: Partial<Record<Role, Stream>> = {};
  #lastUnmapping: GpuEvent | undefined;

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
  gather(target: SharedBuffer, column: RowSource, samples: Selection): Promise<void> {
    const options = { byteLength: target.byteLength, bypassCache: this.device.info.kind === 'gpu' };
    return this.fill(target, (mapped) => column.gather(this.#crew, samples, mapped, options));
  }

  /** Has native threads write to shared memory, whose start `mapped` is, and which is `UNCLEARED`. Later commands on it see what they wrote. */
  async fill<T>(target: SharedBuffer, write: (mapped: ArrayBufferView) => Promise<T>): Promise<T> {
    const { capabilities } = this.device;
    // V8 counts a mapped array's bytes, and collects its whole heap after every 64 MB of them. Where shared memory is
    // plain host memory, mapping one element is enough to keep it there.
    const part = capabilities.sharedIsHostMemory ? target.subarray(0, Math.min(target.length, 1)) : target;
    const mapped = await this.stream('map').mapBuffer(part, 'write');
    const result = await write(mapped);
    this.#lastUnmapping = unmapIdle(this.stream('copy'), part);
    return result;
  }

  /** Resolves once no {@link fill} that has returned keeps its memory. One that no command follows does for a while. */
  async whenUnmapped(): Promise<void> {
    await Promise.allSettled([this.#lastUnmapping]);
  }

  [Symbol.dispose](): void {
    for (const stream of Object.values(this.#streams)) stream.close();
  }
}
