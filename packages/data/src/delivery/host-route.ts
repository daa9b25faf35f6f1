import type { IoThreads } from '#native';
import { mapValuesAsync } from '../storage/fields.js';
import type { Route } from './route.js';

/** Delivers typed arrays, which the consumer owns. */
export function hostRoute(ioThreads: IoThreads): Route {
  return {
    name: 'host',
    deliver: (fields) =>
      mapValuesAsync(fields, async (rows) => {
        if (!('column' in rows)) return 'buffer' in rows ? rows.buffer : rows;
        return { data: await rows.column.read(ioThreads, rows.samples, rows.shape[0]), shape: rows.shape };
      }),
  };
}
