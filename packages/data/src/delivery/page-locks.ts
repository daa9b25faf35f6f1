import type { Device } from 'gpu-streams';
import { addon, type Region } from '#native';
import { GpuError } from '#support';
import { sum } from '../storage/fields.js';
import { availableMemory } from '../storage/host-memory.js';

/** The driver takes no commands while it locks, so it is given about 15 ms of that at a time. */
const CHUNK_BYTES = 256 * 2 ** 20;

/** A region's pages, which the driver can lock only once, however many loaders read them. */
interface Lock {
  byteLength: number;
  users: number;
  /** The holds on the chunks that have been locked so far. */
  holds: number[];
  /** The latest of the steps that lock and unlock it, which run one at a time. */
  step: Promise<unknown>;
}

const locks = new WeakMap<Region, Lock>();

/** The size of all regions that have users. */
let lockedBytes = 0;

/** Keeps regions where the kernels of a device can read them. */
export class PageLocks {
  readonly #device: Device;
  readonly #locks = new Map<Region, Lock>();
  /** On a CPU device, whose kernels read any of the process's memory, regions only have to stay mapped. */
  readonly #holds: number[] = [];

  constructor(device: Device) {
    this.#device = device;
  }

  /**
   * Locked pages cannot be reclaimed, so all of them together may take at most half of the available memory.
   * Call {@link release} afterwards, whether or not this fails.
   */
  async acquire(regions: readonly Region[], signal: AbortSignal): Promise<void> {
    const { backend, id } = this.#device.info;
    if (backend !== 'cuda') {
      for (const region of regions) this.#holds.push(addon().holdRegion(region));
      return;
    }
    const available = await availableMemory();
    const wanted = regions.map((region) => [region, lockOf(region)] as const);
    const added = sum(wanted.map(([, lock]) => (lock.users > 0 ? 0 : lock.byteLength)));
    if (added > 0 && lockedBytes + added > available / 2)
      throw new GpuError(
        'OUT_OF_MEMORY',
        `Page-locking ${added} bytes would take too much of the ${available} available`,
      );
    for (const [region, lock] of wanted) {
      if (lock.users++ === 0) lockedBytes += lock.byteLength;
      this.#locks.set(region, lock);
    }
    for (const [region, lock] of wanted) {
      const locking = lock.step.then(() => lockRest(Number(id.split(':')[1]), region, lock, signal));
      lock.step = locking.catch(() => {});
      await locking;
    }
  }

  /** No kernel may be reading the regions any more. */
  async release(): Promise<void> {
    const unused = [...this.#locks.values()].filter((lock) => --lock.users === 0);
    this.#locks.clear();
    lockedBytes -= sum(unused.map(({ byteLength }) => byteLength));
    // Unlocking waits for every running kernel, so it is done for all regions at once.
    const holds = [...this.#holds.splice(0), ...unused.flatMap((lock) => lock.holds.splice(0))];
    if (holds.length === 0) return;
    const released = addon().releaseHolds(holds);
    for (const lock of unused) lock.step = released;
    await released;
  }
}

function lockOf(region: Region): Lock {
  const { byteLength } = addon().describeRegion(region);
  const lock = locks.get(region) ?? { byteLength, users: 0, holds: [], step: Promise.resolve() };
  locks.set(region, lock);
  return lock;
}

async function lockRest(
  ordinal: number,
  region: Region,
  { holds }: Lock,
  signal: AbortSignal,
): Promise<void> {
  const { address, byteLength } = addon().describeRegion(region);
  // Chunks end on page boundaries, although a region need not start on one.
  const boundary = (chunk: number) =>
    Math.min(Math.max(0, chunk * CHUNK_BYTES - (address % 2 ** 16)), byteLength);
  while (boundary(holds.length) < byteLength) {
    signal.throwIfAborted();
    const start = boundary(holds.length);
    holds.push(await addon().lockPages(ordinal, region, start, boundary(holds.length + 1) - start));
  }
}
