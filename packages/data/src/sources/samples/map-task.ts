// What the loader's thread and the worker threads of `dataset.map` share.

import { randomStreams, show, type TypedArray } from '#support';
import { type AnyFields, mapValues } from '../../storage/fields.js';
import { type JoinedRows, type ListColumn, rowOf } from '../../storage/list-column.js';
import type { MapFunction } from '../mapped-dataset.js';
import { guardUnreadable, type Meanings } from '../meanings.js';
import type { Sample } from './sample.js';

/** Some samples of a data set, to be mapped. */
export interface MapTask {
  epoch: number;
  /** The key of the epoch's random numbers. */
  key: bigint;
  indices: Float64Array;
  unreadable: Meanings['unreadable'];
  /** For each field, the samples' rows end to end. */
  rows: Record<string, TypedArray | (JoinedRows & Pick<ListColumn, 'field'>)>;
}

/** The same for a worker thread. Without `fields`, as for `collate`, samples keep their form. */
export interface WorkerTask extends MapTask {
  module: string;
  fields: AnyFields | undefined;
}

/** What came of one sample in a worker thread. Cloning an error drops its `code`, so that travels beside it. */
export type Outcome = { sample: Sample } | { error: unknown; code: string | undefined; isMisfit: boolean };

/** Returns a function that maps the task's sample at a position. */
export function mapperOf(
  transform: MapFunction<AnyFields>,
  { epoch, key, indices, rows, unreadable }: MapTask,
): (at: number) => unknown {
  const randomFor = randomStreams(key);
  return (at) => {
    const index = indices[at] as number;
    const sample = mapValues(rows, (values, name) => {
      if ('field' in values) return rowOf(values.field, values, at, () => `${show(name)} of sample ${index}`);
      const width = values.length / indices.length;
      return values.slice(at * width, (at + 1) * width);
    });
    return transform(guardUnreadable(sample, unreadable), { index, epoch, random: randomFor(index) });
  };
}
