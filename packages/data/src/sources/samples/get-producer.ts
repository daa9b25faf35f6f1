import { checkInteger, isObject } from '#support';
import type { AnyFields, Fields } from '../../storage/fields.js';
import { fingerprint } from '../fingerprint.js';
import { checkFields } from './sample.js';
import type { Producer } from './sample-source.js';

/** Samples that the user's code produces by index. */
export interface IndexedSource<F extends AnyFields = Fields, Sample extends object = object> {
  /** The number of samples. */
  readonly length: number;
  /** The dtype and shape of each field of the samples that `get` gives. */
  readonly fields: F;
  /**
   * Gives each declared field as a typed array, an array of numbers or a scalar. Anything else that the sample
   * has goes to `batch.extra`. `signal` aborts when the epoch is left.
   */
  get(index: number, context: { epoch: number; signal: AbortSignal }): Sample | PromiseLike<Sample>;
}

/** @internal */
export function isIndexed(source: unknown): source is IndexedSource {
  return isObject(source) && typeof source.get === 'function';
}

/** @internal */
export function getProducer(source: IndexedSource): Producer<{ length: number }> {
  const fields = checkFields(source.fields);
  const length = checkInteger('source.length', source.length, 0);
  return {
    samples: { length },
    fields,
    fingerprintOf: () => fingerprint(length, fields),
    start:
      ({ epoch, signal, calls }) =>
      (draft) =>
        calls.fill(draft, (row) => source.get(draft.indices[row] as number, { epoch, signal })),
  };
}
