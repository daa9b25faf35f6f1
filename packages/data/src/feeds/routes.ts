import type { SharedBuffer } from 'gpu-streams';
import type { Crew } from '#native';
import type { Dataset } from '../dataset/dataset.js';
import { createArray } from '../fields.js';
import type { BatchContent } from '../loader/batch.js';
import type { Interrupter } from '../loader/interrupter.js';
import type { Load } from '../loader/load.js';
import type { Span } from '../loader/order.js';
import type { Streams } from '../loader/streams.js';
import { mapValuesAsync } from './feed.js';
import { gatherShared } from './staging.js';

/** The way that a data set's rows take to the consumer. */
export interface Route {
  /** Runs before each epoch. */
  prepare?(interrupter: Interrupter): Promise<void>;
  /** An array per field, which starts with the span's rows. */
  deliver(span: Span, load: Load, interrupter: Interrupter): Promise<BatchContent['arrays']>;
  close?(): void;
}

/** Into new typed arrays. */
export function hostRoute(dataset: Dataset, crew: Crew): Route {
  return {
    deliver: ({ selection, rows }) =>
      mapValuesAsync(dataset.columns, async (column) => {
        const shape = [rows, ...column.layout.shape];
        const data = createArray({ dtype: column.layout.dtype, shape });
        await column.gather(crew, selection, data);
        return { data, shape };
      }),
  };
}

/** Through page-locked memory to the device. Every load takes `capacity` rows, so the pools always have its size. */
export function stagedRoute(dataset: Dataset, crew: Crew, streams: Streams, capacity: number): Route {
  const { device } = streams;
  return {
    async deliver({ selection, rows }, load, interrupter) {
      const slots: SharedBuffer[] = [];
      try {
        const staged = await mapValuesAsync(dataset.columns, async (column) => {
          const slot = await device.allocShared(column.layout.dtype, [capacity, ...column.layout.shape]);
          slots.push(slot);
          interrupter.check();
          await gatherShared(slot.rows(0, rows), column, selection, crew, streams);
          return slot;
        });
        await load.admitted();
        return await mapValuesAsync(staged, async (slot) => {
          const target = load.own(await device.allocAsync(slot.dtype, slot.shape)).rows(0, rows);
          await streams.get('copy').copy(target, slot.rows(0, rows));
          return target;
        });
      } finally {
        for (const slot of slots) slot.close();
      }
    },
  };
}
