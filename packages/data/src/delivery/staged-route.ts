import type { DeviceBuffer } from 'gpu-streams';
import { Resources, UNCLEARED } from '#support';
import type { Rows } from '../sources/source.js';
import { mapValuesAsync } from '../storage/fields.js';
import type { Load } from './load.js';
import type { Route } from './route.js';
import type { Stager } from './stager.js';

/** Queues one field's way to the device, and waits for it. Its load has been admitted. */
type Transfer = () => Promise<DeviceBuffer>;

/** Delivers to a device through page-locked memory. It serves every kind of source. */
export class StagedRoute implements Route {
  readonly name = 'staged';
  readonly #stager: Stager;

  constructor(stager: Stager) {
    this.#stager = stager;
  }

  async deliver(fields: Record<string, Rows>, load: Load): Promise<Record<string, DeviceBuffer>> {
    using slots = new Resources();
    const transfers = await mapValuesAsync(fields, (rows) => this.#stage(rows, load, slots));
    await load.admitted();
    return await mapValuesAsync(transfers, (transfer) => transfer());
  }

  /** Does the host's part of the work. */
  async #stage(rows: Rows, load: Load, slots: Resources): Promise<Transfer> {
    const stager = this.#stager;
    const { device } = stager;
    const { dtype, shape } = rows;
    if ('buffer' in rows) return async () => rows.buffer;
    if ('data' in rows) {
      return async () => {
        const target = load.own(await device.allocAsync(dtype, shape));
        await stager.stream('copy').write(target, rows.data, { borrow: true });
        return target;
      };
    }
    const slot = slots.own(await device.allocShared(dtype, shape.with(0, rows.capacity), UNCLEARED));
    load.signal.throwIfAborted();
    const filled = slot.rows(0, shape[0]);
    await stager.gather(filled, rows.column, rows.samples);
    return async () => {
      const target = load.own(await device.allocAsync(dtype, slot.shape, UNCLEARED)).rows(0, shape[0]);
      await stager.stream('copy').copy(target, filled);
      return target;
    };
  }
}
