import { pace, type TypedArray } from '#support';
import { allocateArray, bytesOf } from '../../storage/fields.js';
import type { HostRows } from '../source.js';
import { checkSample, type FieldWriter, type Sample } from './sample.js';

/** A sample that could not be had. A misfit came, but did not fit the declared fields. */
export interface Failure {
  row: number;
  error: unknown;
  isMisfit: boolean;
}

/** Holds the samples of one batch, by row. They may come in any order. */
export interface Holder {
  /** Copies what it needs of a sample, or throws if that does not fit. */
  put(row: number, sample: unknown, index: number): void;
}

/** A batch whose samples are still coming in. */
export class Draft<H extends Holder = Holder> {
  /** The batch's place in its epoch. */
  readonly index: number;
  /** The index of each row's sample. */
  readonly indices: ArrayLike<number>;
  /** The rows of padding that follow them. */
  readonly padding: number;
  readonly holder: H;
  readonly failures: Failure[] = [];

  constructor(index: number, indices: ArrayLike<number>, padding: number, holder: H) {
    this.index = index;
    this.indices = indices;
    this.padding = padding;
    this.holder = holder;
  }

  put(row: number, sample: unknown): void {
    try {
      this.holder.put(row, sample, this.indices[row] as number);
    } catch (error) {
      this.fail(row, error, true);
    }
  }

  fail(row: number, error: unknown, isMisfit = false): void {
    this.failures.push({ row, error, isMisfit });
  }
}

/** Writes each sample straight into the arrays of its batch. */
export class Stack implements Holder {
  readonly #writers: readonly FieldWriter[];
  readonly #declared: ReadonlySet<string>;
  readonly #arrays: TypedArray[];
  /** The values that no field declares, by name and row. */
  readonly #extra = new Map<string, unknown[]>();

  constructor(writers: readonly FieldWriter[], declared: ReadonlySet<string>, rows: number) {
    this.#writers = writers;
    this.#declared = declared;
    this.#arrays = writers.map(({ field }) => allocateArray({ ...field, shape: [rows, ...field.shape] }));
  }

  put(row: number, given: unknown, index: number): void {
    const sample = checkSample(given, index);
    const writers = this.#writers;
    for (let i = 0; i < writers.length; i++)
      (writers[i] as FieldWriter).write(this.#arrays[i] as TypedArray, row, sample, index);
    for (const name in sample) {
      if (this.#declared.has(name) || !Object.hasOwn(sample, name)) continue;
      const values = this.#extra.get(name) ?? [];
      this.#extra.set(name, values);
      values[row] = sample[name];
    }
  }

  /** The arrays, `size` rows long. With `kept`, they have only those of the `filled` rows, and then zeros. */
  async fields(
    size: number,
    filled: number,
    kept: readonly number[] | undefined,
  ): Promise<Record<string, HostRows>> {
    const fields: [string, HostRows][] = [];
    for (const [i, { name, field, width }] of this.#writers.entries()) {
      let data = this.#arrays[i] as TypedArray;
      if (kept) {
        for (const [to, from] of kept.entries()) {
          if (to !== from) data.copyWithin(to * width, from * width, (from + 1) * width);
          const turn = pace();
          if (turn) await turn;
        }
        bytesOf(data.subarray(kept.length * width, filled * width)).fill(0);
        // The consumer may use the array's whole buffer.
        if (data.length > size * width) data = data.slice(0, size * width);
      }
      fields.push([name, { dtype: field.dtype, shape: [size, ...field.shape], data }]);
    }
    return Object.fromEntries(fields);
  }

  extra(filled: number, kept: readonly number[] | undefined): Record<string, unknown[]> {
    const pick = (values: unknown[]) =>
      kept ? kept.map((row) => values[row]) : Array.from({ length: filled }, (_, row) => values[row]);
    return Object.fromEntries(Array.from(this.#extra, ([name, values]) => [name, pick(values)]));
  }
}

/** Keeps each sample whole, for `collate`. */
export class SampleList implements Holder {
  readonly samples: Sample[] = [];
  readonly #copy: (sample: unknown, index: number) => Sample;

  constructor(copy: (sample: unknown, index: number) => Sample) {
    this.#copy = copy;
  }

  put(row: number, sample: unknown, index: number): void {
    this.samples[row] = this.#copy(sample, index);
  }
}
