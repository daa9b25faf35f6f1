import type { Crew } from '#native';
import { allocateArray } from '../storage/fields.js';
import type { Route } from './route.js';
import { mapValuesAsync } from './settle.js';

/** Delivers typed arrays, which the consumer owns. */
export function hostRoute(crew: Crew): Route {
  return {
    deliver: (fields) =>
      mapValuesAsync(fields, async (rows) => {
        if ('data' in rows) return rows;
        const data = allocateArray(rows);
        await rows.column.gather(crew, rows.selection, data);
        return { data, shape: rows.shape };
      }),
  };
}
