import type { DeviceBuffer, SharedBuffer } from 'gpu-streams';
import type { Crew, Selection } from '#native';
import type { Rows } from '../sources/source.js';
import type { Column } from '../storage/column.js';
import type { Load } from './load.js';
import type { Route } from './route.js';
import { mapValuesAsync } from './settle.js';
import type { Streams } from './streams.js';

/** Delivers to a device through page-locked memory. It serves every kind of source. */
export class StagedRoute implements Route {
  readonly #crew: Crew;
  readonly #streams: Streams;

  constructor(crew: Crew, streams: Streams) {
    this.#crew = crew;
    this.#streams = streams;
  }

  async deliver(fields: Record<string, Rows>, load: Load): Promise<Record<string, DeviceBuffer>> {
    using slots = new Slots();
    const uploads = await mapValuesAsync(fields, (rows) => this.#stage(rows, load, slots));
    await load.admitted();
    return await mapValuesAsync(uploads, (upload) => upload());
  }

  /** Does the host's part of the work, and returns the device's part. */
  async #stage(rows: Rows, load: Load, slots: Slots): Promise<() => Promise<DeviceBuffer>> {
    const streams = this.#streams;
    const { device } = streams;
    const { dtype, shape } = rows;
    if ('data' in rows) {
      return async () => {
        const target = load.own(await device.allocAsync(dtype, shape));
        await streams.get('copy').write(target, rows.data, { borrow: true });
        return target;
      };
    }
    const slot = slots.add(await device.allocShared(dtype, shape.with(0, rows.capacity)));
    load.signal.throwIfAborted();
    const filled = slot.rows(0, shape[0]);
    await gatherShared(filled, rows.column, rows.selection, this.#crew, streams);
    return async () => {
      const target = load.own(await device.allocAsync(dtype, slot.shape)).rows(0, shape[0]);
      await streams.get('copy').copy(target, filled);
      return target;
    };
  }
}

/** The page-locked memory of one load. */
class Slots implements Disposable {
  readonly #slots: SharedBuffer[] = [];

  add(slot: SharedBuffer): SharedBuffer {
    this.#slots.push(slot);
    return slot;
  }

  [Symbol.dispose](): void {
    for (const slot of this.#slots) slot.close();
  }
}

/** Gathers rows into shared memory. Later commands on it see them, and zeros after them. */
export async function gatherShared(
  target: SharedBuffer,
  column: Column,
  selection: Selection,
  crew: Crew,
  streams: Streams,
): Promise<void> {
  const mapped = await streams.get('map').mapBuffer(target, 'write');
  await column.gather(crew, selection, mapped, streams.device.info.kind === 'gpu');
  streams.get('copy').unmapBuffer(target);
}
