import {
  abortable,
  checkKeys,
  dtypes,
  isArrayOf,
  isObject,
  show,
  type TypedArray,
  wrongType,
} from '#support';
import { allocateArray, bytesOf, type Fields, type HostArray, mapValues } from '../../storage/fields.js';
import { checkHostArray } from '../host-array.js';
import type { HostRows } from '../source.js';
import type { Sample } from './sample.js';

/** One field of a batch, as `collate` builds it. */
export interface CollatedArray extends HostArray {
  /**
   * Whether the first axis counts the samples, and so gets the batch's padding. A loader that pads needs it for
   * every field, since an axis may equal the number of samples by chance.
   */
  perSample?: boolean;
}

/** What `collate` returns. */
export type Collated = Record<string, CollatedArray | TypedArray>;

export type Collate = (samples: Sample[]) => Collated | PromiseLike<Collated>;

/** Calls `collate`, and pads what it builds. */
export class Collator {
  readonly #collate: Collate;
  readonly #fields: Fields;
  readonly #mayPad: boolean;

  /** With `mayPad`, a missing `perSample` is refused at the first batch, and not at the end of the epoch. */
  constructor(collate: Collate, fields: Fields, mayPad: boolean) {
    this.#collate = collate;
    this.#fields = fields;
    this.#mayPad = mayPad;
  }

  /** The fields of a batch of `size` rows. */
  async build(samples: Sample[], size: number, signal: AbortSignal): Promise<Record<string, HostRows>> {
    const count = samples.length;
    const collated = await abortable(Promise.resolve(this.#collate(samples)), signal);
    checkKeys('the result of collate', collated, Object.keys(this.#fields));
    return mapValues(this.#fields, ({ dtype }, field) => {
      const name = `${field} from collate`;
      const entry: unknown = collated[field];
      const given = isObject(entry) && !ArrayBuffer.isView(entry) ? entry : { data: entry };
      const { data, shape, perSample } = given as Record<string, unknown>;
      if (!isArrayOf(dtype, data)) throw wrongType(name, `a ${dtypes[dtype].Array.name}`, data);
      if (typeof perSample !== 'boolean' && (perSample !== undefined || this.#mayPad))
        throw wrongType(
          `perSample of ${name}`,
          'true or false, to say whether it gets rows of padding',
          perSample,
        );
      const rows = checkHostArray(name, { data, shape, dtype });
      const hasRowEach = rows.shape[0] === count;
      if (perSample && !hasRowEach)
        throw new RangeError(
          `The shape ${show(rows.shape)} of ${name} has no row for each of ${count} samples`,
        );
      // It is copied in any case, since the next call may refill the same array.
      return copyOf(rows, (perSample ?? hasRowEach) ? rows.shape.with(0, size) : rows.shape);
    });
  }
}

function copyOf({ dtype, data }: HostRows, shape: readonly number[]): HostRows {
  const copy = allocateArray({ dtype, shape });
  bytesOf(copy).set(bytesOf(data));
  return { dtype, shape, data: copy };
}
