import { addon, type Crew, type IndexMap } from '#native';
import {
  assertInternal,
  checkArray,
  checkFlag,
  checkInteger,
  checkKeys,
  expectation,
  INTERNAL,
  type Internal,
  printAs,
  show,
} from '#support';
import type { Path } from '../formats/paths.js';
import { apportion, checkIndices, checkWeight, digest, type Indices, listOf } from '../order/indices.js';
import { keyOf } from '../order/random.js';
import { Column, type RowView, range } from '../storage/column.js';
import {
  type AnyField,
  type AnyFields,
  describeFields,
  type Fields,
  mapValues,
  sum,
} from '../storage/fields.js';
import { type AnyColumn, rowOf } from '../storage/list-column.js';
import { Storage } from '../storage/storage.js';
import { derivedFingerprint } from './fingerprint.js';
import { type MapFunction, type MapOptions, MappedDataset, type SampleOf } from './mapped-dataset.js';

/** The options of {@link Dataset.split}. */
export interface SplitOptions {
  /** Picks the samples of each part. The default is the same in every process. @default 0 */
  seed?: number;
  /** With `false`, each part is a run of consecutive samples, as overlapping windows and time series need. @default true */
  shuffle?: boolean;
}

let sharedCrew: Crew | undefined;

/** @internal */
export function fieldsOf(columns: Readonly<Record<string, AnyColumn>>): AnyFields {
  return mapValues(columns, ({ field }) => ({ dtype: field.dtype, shape: [...field.shape] }) as AnyField);
}

/**
 * Arrays of equal length, whose rows are the fields of each sample. `openDataset` or `openTable` makes one.
 *
 * `select`, `split`, `concat` and `mix` give views, which copy no rows. A view need not be closed, and ends when a
 * data set that it was made of is closed.
 */
export class Dataset<F extends AnyFields = Fields> implements AsyncDisposable {
  /** The number of samples. */
  readonly length: number;
  /** The dtype and shape of each field of one sample. */
  readonly fields: F;
  /** @internal */
  readonly fingerprint: string;
  /** @internal All have the same view of as many stored rows. */
  readonly columns: Readonly<Record<string, AnyColumn>>;
  /** @internal Its own storage, and then those of the data sets that it is a view of. */
  readonly owners: readonly [Storage, ...Storage[]];
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(
    key: Internal,
    columns: Record<string, AnyColumn>,
    fingerprint: string,
    owners: Dataset['owners'],
  ) {
    assertInternal(key, 'Dataset', 'openDataset');
    this.fingerprint = fingerprint;
    this.columns = columns;
    this.owners = owners;
    this.length = this.anyColumn.length;
    this.fields = fieldsOf(columns) as F;
  }

  /** @internal */
  get anyColumn(): AnyColumn {
    return Object.values(this.columns)[0] as AnyColumn;
  }

  /**
   * Reads one sample, with a new typed array for each field, or a string. A scalar is an array of one value.
   *
   * @param index - From 0 to `length - 1`.
   * @throws RangeError for another index. GpuError `CLOSED`, or `BAD_DATA` if the file cannot be read.
   */
  async get(index: number): Promise<SampleOf<F>> {
    const sample = range(this.length, checkInteger('index', index, 0, this.length - 1), 1);
    sharedCrew ??= addon().createCrew(4);
    const crew = sharedCrew;
    const reads = Object.entries(this.columns).map(async ([name, column]) => [
      name,
      column instanceof Column
        ? await column.read(crew, sample)
        : rowOf(column.field, await column.read(crew, sample), 0, () => `${show(name)} of sample ${index}`),
    ]);
    return Object.fromEntries(await Promise.all(reads));
  }

  /**
   * A view of the samples at `indices`, in that order.
   *
   * @param indices - They are copied, and may repeat.
   * @throws RangeError for an index that is not a sample's. GpuError `CLOSED`.
   */
  select(indices: Indices): Dataset<F> {
    const list = checkIndices('indices', 'each of indices', indices, this.length);
    return this.#view(list.length, listOf(list), 'select', digest(list));
  }

  /**
   * Deals the samples into views that share none. It takes no time or memory, at any length.
   *
   * @param sizes - Fractions that add up to 1, or numbers of samples that add up to `length`.
   * @throws RangeError if the sizes add up to neither. GpuError `CLOSED`.
   * @example
   * const [training, validation] = dataset.split([0.9, 0.1], { seed: 1 });
   */
  split<const Sizes extends readonly number[]>(
    sizes: Sizes,
    options: SplitOptions = {},
  ): { -readonly [Part in keyof Sizes]: Dataset<F> } {
    checkKeys('the options of split', options, ['seed', 'shuffle']);
    const seed = checkInteger('seed', options.seed ?? 0, 0);
    const key = checkFlag('shuffle', options.shuffle, true) ? keyOf(seed, 'split') : undefined;
    let end = 0;
    const parts = countsOf(sizes, this.length).map((count) => {
      const first = end;
      end += count;
      return this.#view(count, addon().cycleMap(this.length, key, first), 'split', `${key}`, first, count);
    });
    return parts as { -readonly [Part in keyof Sizes]: Dataset<F> };
  }

  /**
   * A source for a loader that changes each sample. A rank changes only the samples of its own shard.
   *
   * @param transform - A function, which runs on this thread and may be async, or a module whose default export is
   * one, which runs in worker threads.
   * @throws TypeError if `transform` is neither, or the fields are not valid.
   * @example
   * const flipped = dataset.map(new URL('./flip.js', import.meta.url));
   */
  map<const G extends AnyFields = F, Sample extends object = object>(
    transform: MapFunction<F, Sample> | Path,
    options: MapOptions<G> = {},
  ): MappedDataset<G, Sample> {
    return new MappedDataset(INTERNAL, this, transform, options);
  }

  /** Closes the files and frees the memory, or ends a view. A loader that goes on to read fails with `CLOSED`. */
  close(): Promise<void> {
    this.#closing ??= this.owners[0][Symbol.asyncDispose]();
    return this.#closing;
  }

  /** Calls {@link close}, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal A view whose samples are those of this data set that `view` gives. */
  view({ length, maps }: RowView, fingerprint: string): Dataset<F> {
    this.anyColumn.checkOpen();
    const owners = [new Storage(), ...this.owners] as const;
    const composed = { length, maps: [...maps, ...this.anyColumn.maps] };
    const columns = mapValues(this.columns, (column) => column.view(composed, owners));
    return new Dataset(INTERNAL, columns, fingerprint, owners);
  }

  #view(length: number, map: IndexMap, operation: string, ...details: unknown[]): Dataset<F> {
    return this.view({ length, maps: [map] }, derivedFingerprint(operation, this.fingerprint, ...details));
  }
}

printAs(Dataset, ({ length, fields, owners }) => {
  const state = owners.some(({ isClosed }) => isClosed) ? ', closed' : '';
  return `${length} samples of ${describeFields(fields)}${state}`;
});

function countsOf(sizes: readonly number[], length: number): number[] {
  const checked = Array.from(checkArray('sizes', sizes), (size, i) => checkWeight(`sizes[${i}]`, size));
  const total = sum(checked);
  if (total === length && checked.every(Number.isInteger)) return checked;
  if (Math.abs(total - 1) < 1e-6) return apportion(length, checked);
  throw new RangeError(
    expectation('sizes', `fractions that add up to 1, or counts that add up to ${length}`, sizes),
  );
}
