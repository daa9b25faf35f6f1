import { pace, type TypedArray } from '#support';
import { allocateArray, bytesOf, isList } from '../../storage/fields.js';
import { longestOf } from '../padding.js';
import type { HostRows, Padding } from '../source.js';
import { checkSample, type Extras, type FieldWriter, type Sample } from './sample.js';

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
  readonly #extras: Extras;

  constructor(index: number, indices: ArrayLike<number>, padding: number, holder: H, extras: Extras) {
    this.index = index;
    this.indices = indices;
    this.padding = padding;
    this.holder = holder;
    this.#extras = extras;
  }

  put(row: number, sample: unknown): void {
    try {
      const index = this.indices[row] as number;
      this.holder.put(row, this.#extras.check(sample, index), index);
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
  readonly #padValues: Readonly<Record<string, Uint8Array>>;
  /** For each writer, the batch's array, or the rows of a list, which wait until the longest is known. */
  readonly #arrays: (TypedArray | TypedArray[])[];
  /** The values that no field declares, by name and row. */
  readonly #extra = new Map<string, unknown[]>();

  constructor(
    writers: readonly FieldWriter[],
    declared: ReadonlySet<string>,
    padValues: Readonly<Record<string, Uint8Array>>,
    rows: number,
  ) {
    this.#padValues = padValues;
    this.#writers = writers;
    this.#declared = declared;
    this.#arrays = writers.map(({ field }) =>
      isList(field) ? [] : allocateArray({ ...field, shape: [rows, ...field.shape] }),
    );
  }

  put(row: number, given: unknown, index: number): void {
    const sample = checkSample(given, index);
    const writers = this.#writers;
    for (let i = 0; i < writers.length; i++) {
      const writer = writers[i] as FieldWriter;
      const array = this.#arrays[i] as TypedArray | TypedArray[];
      if (Array.isArray(array)) array[row] = writer.copy(sample, index);
      else writer.write(array, row, sample, index);
    }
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
  ): Promise<{ fields: Record<string, HostRows>; lists: Map<string, Padding> }> {
    const fields: [string, HostRows][] = [];
    const lists = new Map<string, Padding>();
    for (const [i, writer] of this.#writers.entries()) {
      const { name, unit, width } = writer;
      let data = this.#arrays[i] as TypedArray | TypedArray[];
      if (Array.isArray(data)) {
        const all = data;
        const rows = kept ? kept.map((row) => all[row] as TypedArray) : all;
        const { lengths, ...padded } = await pad(rows, size, writer, this.#padValues[name] as Uint8Array);
        fields.push([name, padded]);
        lists.set(name, { start: 0, shape: padded.shape, lengths });
        continue;
      }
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
      fields.push([name, { dtype: unit.dtype, shape: [size, ...unit.shape], data }]);
    }
    return { fields: Object.fromEntries(fields), lists };
  }

  extra(filled: number, kept: readonly number[] | undefined): Record<string, unknown[]> {
    const pick = (values: unknown[]) =>
      kept ? kept.map((row) => values[row]) : Array.from({ length: filled }, (_, row) => values[row]);
    return Object.fromEntries(Array.from(this.#extra, ([name, values]) => [name, pick(values)]));
  }
}

/** Lists as the first of `size` rows, each as long as the longest. */
async function pad(
  lists: readonly TypedArray[],
  size: number,
  { unit, width }: FieldWriter,
  padValue: Uint8Array,
): Promise<HostRows & { lengths: Int32Array }> {
  const lengths = Int32Array.from({ length: size }, (_, row) => (lists[row]?.length ?? 0) / width);
  const shape = [size, longestOf(lengths), ...unit.shape];
  const data = allocateArray({ dtype: unit.dtype, shape });
  const bytes = Buffer.from(data.buffer);
  const rowBytes = bytes.length / size;
  for (let row = 0; row < size; row++) {
    const list = lists[row];
    if (list) bytes.set(bytesOf(list), row * rowBytes);
    bytes.fill(padValue, row * rowBytes + (list?.byteLength ?? 0), (row + 1) * rowBytes);
    const turn = pace();
    if (turn) await turn;
  }
  return { dtype: unit.dtype, shape, data, lengths };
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
