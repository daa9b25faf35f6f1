import type { DeviceBuffer, SharedBuffer } from 'gpu-streams';
import type { Rows } from '../sources/source.js';
import type { Link } from './link.js';
import type { Load } from './load.js';
import type { Route } from './route.js';
import { mapValuesAsync } from './settle.js';

/** Queues one field's way to the device, and waits for it. Its load has been admitted. */
type Transfer = () => Promise<DeviceBuffer>;

/** Delivers to a device through page-locked memory. It serves every kind of source. */
export class StagedRoute implements Route {
  readonly name = 'staged';
  readonly #link: Link;

  constructor(link: Link) {
    this.#link = link;
  }

  async deliver(fields: Record<string, Rows>, load: Load): Promise<Record<string, DeviceBuffer>> {
    const slots: SharedBuffer[] = [];
    try {
      const transfers = await mapValuesAsync(fields, (rows) => this.#stage(rows, load, slots));
      await load.admitted();
      return await mapValuesAsync(transfers, (transfer) => transfer());
    } catch (error) {
      // No copy follows a slot's unmapping now, and that alone would keep its memory past the end of the loop.
      await Promise.allSettled(slots.map((slot) => slot.whenIdle()));
      throw error;
    } finally {
      for (const slot of slots) slot.close();
    }
  }

  /** Does the host's part of the work. */
  async #stage(rows: Rows, load: Load, slots: SharedBuffer[]): Promise<Transfer> {
    const link = this.#link;
    const { device } = link;
    const { dtype, shape } = rows;
    if ('buffer' in rows) return async () => rows.buffer;
    if ('data' in rows) {
      return async () => {
        const target = load.own(await device.allocAsync(dtype, shape));
        await link.stream('copy').write(target, rows.data, { borrow: true });
        return target;
      };
    }
    const slot = await device.allocShared(dtype, shape.with(0, rows.capacity));
    slots.push(slot);
    load.signal.throwIfAborted();
    const filled = slot.rows(0, shape[0]);
    await link.gather(filled, rows.column, rows.samples);
    return async () => {
      const target = load.own(await device.allocAsync(dtype, slot.shape)).rows(0, shape[0]);
      await link.stream('copy').copy(target, filled);
      return target;
    };
  }
}
