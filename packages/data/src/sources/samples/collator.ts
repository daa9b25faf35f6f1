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
import { copySample, type Sample } from './sample.js';

/** One field of a batch, as `collate` builds it. */
export interface CollatedArray extends HostArray {
  /**
   * Whether the first axis counts the samples, and so gets the batch's padding. Without it, that is so for a field
   * whose first axis has followed the number of samples in every call of `collate`.
   */
  perSample?: boolean;
}

/** What `collate` returns. */
export type Collated = Record<string, CollatedArray | TypedArray>;

export type Collate = (samples: Sample[]) => Collated | PromiseLike<Collated>;

type Built = HostRows & { perSample: boolean | undefined };

/**
 * Calls `collate`, and pads what it builds. One batch's shapes cannot tell which fields have a row for each sample,
 * since any axis may equal the number of samples by chance. So it compares calls with different numbers of them.
 */
export class Collator {
  readonly #collate: Collate;
  readonly #fields: Fields;
  /** Up to two of the numbers of samples that `collate` has had. */
  readonly #counts = new Set<number>();
  /** The fields whose first axis has differed from the number of samples. */
  readonly #irregular = new Set<string>();

  constructor(collate: Collate, fields: Fields) {
    this.#collate = collate;
    this.#fields = fields;
  }

  /** The fields of a batch of `size` rows. `earlier` resolves once the batches before it have been collated. */
  async build(
    samples: Sample[],
    size: number,
    earlier: unknown,
    signal: AbortSignal,
  ): Promise<Record<string, HostRows>> {
    const count = samples.length;
    if (size === count) return this.#call(samples, signal);
    await earlier;
    // `collate` may change its samples, so those for a second call are copied before the first.
    const hasOtherCount = [...this.#counts].some((other) => other !== count);
    const trial = hasOtherCount
      ? undefined
      : [...samples, samples[0]].map((sample) => copySample(sample, 0, undefined));
    const built = await this.#call(samples, signal);
    const isUndecided = ([name, { perSample }]: [string, Built]) =>
      perSample === undefined && !this.#irregular.has(name);
    if (trial && Object.entries(built).some(isUndecided)) await this.#call(trial, signal);
    return mapValues(built, (rows, name) =>
      (rows.perSample ?? !this.#irregular.has(name)) ? copyOf(rows, rows.shape.with(0, size)) : rows,
    );
  }

  async #call(samples: Sample[], signal: AbortSignal): Promise<Record<string, Built>> {
    const count = samples.length;
    const collated = await abortable(Promise.resolve(this.#collate(samples)), signal);
    checkKeys('the result of collate', collated, Object.keys(this.#fields));
    if (this.#counts.size < 2) this.#counts.add(count);
    return mapValues(this.#fields, ({ dtype }, field) => {
      const name = `${field} from collate`;
      const entry: unknown = collated[field];
      const given = isObject(entry) && !ArrayBuffer.isView(entry) ? entry : { data: entry };
      const { data, shape, perSample } = given as Record<string, unknown>;
      if (!isArrayOf(dtype, data)) throw wrongType(name, `a ${dtypes[dtype].Array.name}`, data);
      if (perSample !== undefined && typeof perSample !== 'boolean')
        throw wrongType(`perSample of ${name}`, 'a boolean', perSample);
      const rows = checkHostArray(name, { data, shape, dtype });
      if (rows.shape[0] !== count) {
        if (perSample)
          throw new RangeError(
            `The shape ${show(rows.shape)} of ${name} has no row for each of ${count} samples`,
          );
        this.#irregular.add(field);
      }
      // The next call may refill the same array.
      return { ...copyOf(rows, rows.shape), perSample };
    });
  }
}

function copyOf({ dtype, data }: HostRows, shape: readonly number[]): HostRows {
  const copy = allocateArray({ dtype, shape });
  bytesOf(copy).set(bytesOf(data));
  return { dtype, shape, data: copy };
}
