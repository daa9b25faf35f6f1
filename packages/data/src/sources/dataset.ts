import { availableParallelism } from 'node:os';
import { addon, type Crew, type IndexMap } from '#native';
import {
  assertInternal,
  checkArray,
  checkFlag,
  checkInteger,
  checkKeys,
  type DType,
  expectation,
  INTERNAL,
  type Internal,
  printAs,
  show,
  wrongType,
} from '#support';
import type { Path } from '../formats/paths.js';
import { apportion, checkIndices, checkWeight, digest, type Indices, listOf } from '../order/indices.js';
import { keyOf } from '../order/random.js';
import { Column, type RowView, range } from '../storage/column.js';
import {
  type AnyField,
  type AnyFields,
  describeFields,
  elementCount,
  type Field,
  type Fields,
  mapValues,
  sum,
} from '../storage/fields.js';
import { type AnyColumn, ListColumn, rowOf } from '../storage/list-column.js';
import { Storage } from '../storage/storage.js';
import { encodeValue } from '../storage/values.js';
import { derivedFingerprint } from './fingerprint.js';
import { type MapFunction, type MapOptions, MappedDataset, type SampleOf } from './mapped-dataset.js';

/** The options of {@link Dataset.split}. */
export interface SplitOptions {
  /** Picks the samples of each part. The default is the same in every process. @default 0 */
  seed?: number;
  /** With `false`, each part is a run of consecutive samples, as overlapping windows and time series need. @default true */
  shuffle?: boolean;
}

/** The options of {@link Dataset.pack}. */
export interface PackOptions {
  /** Items in a window. */
  length: number;
  /** Items from the start of one window to the start of the next. @default length */
  stride?: number;
  /** A value that follows each row, such as the token for the end of a text. @default none */
  separator?: number | bigint;
}

let sharedCrew: Crew | undefined;

/** The threads for what is read outside a loader. */
function crewForReading(): Crew {
  sharedCrew ??= addon().createCrew(Math.min(Math.max(availableParallelism(), 4), 16));
  return sharedCrew;
}

/** @internal */
export function fieldsOf(columns: Readonly<Record<string, AnyColumn>>): AnyFields {
  return mapValues(columns, ({ field }) => ({ dtype: field.dtype, shape: [...field.shape] }) as AnyField);
}

/**
 * Arrays of equal length, whose rows are the fields of each sample. `openDataset` or `openTable` makes one.
 *
 * `select`, `split`, `pack`, `concat` and `mix` give views, which copy no rows. A view need not be closed, and ends when a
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
    const crew = crewForReading();
    const reads = Object.entries(this.columns).map(async ([name, column]) => [
      name,
      column instanceof Column
        ? await column.read(crew, sample)
        : rowOf(column.field, await column.read(crew, sample), 0, () => `${show(name)} of sample ${index}`),
    ]);
    return Object.fromEntries(await Promise.all(reads));
  }

  /**
   * Reads how many items each sample has in a field of lists, or how many bytes in one of strings or bytes.
   *
   * @throws TypeError for another field. GpuError `CLOSED`, or `BAD_DATA` if the file cannot be read.
   */
  async lengths(field: keyof F & string): Promise<Int32Array> {
    return await this.listColumn(field).lengths(crewForReading(), range(this.length));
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
   * A view whose samples are windows over one field's rows, joined end to end in this data set's order. It has only
   * that field, and drops what is left after the last whole window. The call returns once native threads have read
   * the length of every row, so make it while setting up.
   *
   * @param field - A field of lists, or of strings or bytes, which give windows of `u8`.
   * @throws TypeError for another field. RangeError for a separator that its dtype cannot hold. GpuError `CLOSED`, or
   * `BAD_DATA` if the file cannot be read.
   * @example
   * const windows = documents.pack('tokens', { length: 2049, stride: 2048, separator: 50256 });
   */
  pack<Name extends keyof F & string>(
    field: Name,
    options: PackOptions,
  ): Dataset<Record<Name, Field<F[Name]['dtype'] extends infer D ? (D extends DType ? D : 'u8') : never>>> {
    const column = this.listColumn(field);
    checkKeys('the options of pack', options, ['length', 'stride', 'separator']);
    const { dtype, shape } = column.item;
    const most = Math.floor(2 ** 40 / elementCount(shape));
    const length = checkInteger('length', options.length, 1, most);
    const stride = checkInteger('stride', options.stride ?? length, 1, most);
    const value =
      options.separator === undefined ? undefined : encodeValue('separator', options.separator, dtype);
    const separator = Buffer.alloc(elementCount(shape) * (value?.length ?? 0), value);
    const owners = [new Storage(), ...this.owners] as const;
    const windows = column.pack(crewForReading(), length, stride, separator, owners);
    const identity = derivedFingerprint('pack', this.fingerprint, field, length, stride, digest(separator));
    return new Dataset(INTERNAL, { [field]: windows }, identity, owners);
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

  /** @internal The column of a field that the user has named, whose rows must vary in size. */
  listColumn(field: unknown): ListColumn {
    const column = typeof field === 'string' ? this.columns[field] : undefined;
    if (column instanceof ListColumn) return column;
    const wanted = `the name of a field whose rows vary in length, among ${describeFields(this.fields)}`;
    throw wrongType('field', wanted, field);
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
