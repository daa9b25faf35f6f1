import { availableParallelism } from 'node:os';
import { addon, type IoThreads } from '#native';
import { errorOf } from '#pictures';
import {
  assertInternal,
  checkFlag,
  checkInteger,
  checkOptions,
  type DType,
  INTERNAL,
  type Internal,
  keyOf,
  pace,
  printAs,
  show,
  steps,
  wrongType,
} from '#support';
import { namingFile, openDataFile, readAt } from '../formats/data-file.js';
import type { Path } from '../formats/paths.js';
import { checkIndices, digest, type Indices, listOf } from '../order/indices.js';
import type { EpochId } from '../order/position.js';
import { Column, type RowView, range } from '../storage/column.js';
import {
  type AnyField,
  type AnyFields,
  describeFields,
  elementCount,
  type Field,
  type Fields,
  mapValues,
  mapValuesAsync,
} from '../storage/fields.js';
import { type AnyColumn, ListColumn, rowOf } from '../storage/list-column.js';
import { PictureColumn, type PictureItem } from '../storage/picture-column.js';
import { Storage } from '../storage/storage.js';
import { encodeValue } from '../storage/values.js';
import { derivedFingerprint } from './fingerprint.js';
import { type Lineage, overlapOf, PLAIN } from './lineage.js';
import { type MapFunction, type MapOptions, MappedDataset, type SampleOf } from './mapped-dataset.js';
import { checkReadable, guardUnreadable, type Meanings } from './meanings.js';
import { countsOf, split, splitAlike } from './split.js';

/** The options of {@link Dataset.split}. */
export interface SplitOptions {
  /** Picks the samples of each part. The default is the same in every process. @default 0 */
  seed?: number;
  /** With `false`, the parts are runs of consecutive samples, in order, as time series need. @default true */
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

/** Listing this many pictures holds the event loop for under a millisecond. */
const PATHS_AT_ONCE = 512;

let sharedIoThreads: IoThreads | undefined;

/** @internal The threads for what is read outside a loader. */
export function ioThreadsForReading(): IoThreads {
  sharedIoThreads ??= addon().createIoThreads(Math.min(Math.max(availableParallelism(), 4), 16));
  return sharedIoThreads;
}

/** @internal */
export function fieldsOf(columns: Readonly<Record<string, AnyColumn>>): AnyFields {
  return mapValues(columns, ({ field }) => ({ dtype: field.dtype, shape: [...field.shape] }) as AnyField);
}

/** One of the files that a data set was opened from. */
export interface DatasetFile {
  /** As it was given or found. */
  readonly path: string;
  /** How many samples it gives. */
  readonly rows: number;
  /** The one field that it holds, if the data set is from `openDataset`. */
  readonly field?: string;
}

/** @internal What a data set is made from. `concat` leaves its columns and their owners until they are first needed. */
export interface DatasetBody {
  readonly length: number;
  readonly fields: AnyFields;
  readonly fingerprint: string;
  readonly meanings: Meanings;
  readonly files?: readonly DatasetFile[] | undefined;
  /** Its own, which closing it closes. */
  readonly storage: Storage;
  /** Those of the data sets that it is a view of. */
  sources(): Iterable<Storage>;
  columns(owners: readonly Storage[]): Record<string, AnyColumn>;
}

/** @internal A data set of columns that exist already. The first of `owners` is its own. */
export function datasetOver<F extends AnyFields>(
  columns: Record<string, AnyColumn>,
  fingerprint: string,
  [storage, ...sources]: readonly [Storage, ...Storage[]],
  lineage = PLAIN,
  meanings: Meanings = { classes: new Map() },
  files?: readonly DatasetFile[],
): Dataset<F> {
  const { length } = Object.values(columns)[0] as AnyColumn;
  const body = { length, fields: fieldsOf(columns), fingerprint, storage, meanings, files };
  return new Dataset(INTERNAL, { ...body, sources: () => sources, columns: () => columns }, lineage);
}

/**
 * Arrays of equal length, whose rows are the fields of each sample. `openDataset`, `openTable` or `openImages` makes one.
 *
 * `select`, `split`, `pack`, `concat` and `mix` give views, which copy no rows. A view need not be closed, and ends when a
 * data set that it was made of is closed.
 */
export class Dataset<F extends AnyFields = Fields> implements AsyncDisposable {
  /** The number of samples. */
  readonly length: number;
  /** The dtype and shape of each field of one sample. */
  readonly fields: F;
  /** The name of each value of the field `label`. It is empty if they have no names. */
  readonly classes: readonly string[];
  /** Why each of a table's other columns is no field. A sample or a batch that is asked for one throws this cause. */
  readonly unreadable: Readonly<Record<string, string>>;
  /** The files that its rows come from, in order. For pictures these are the folders and shards, with `.` for those that are listed. It is empty for a view. */
  readonly files: readonly DatasetFile[];
  /** @internal */
  readonly meanings: Meanings;
  /** @internal */
  readonly fingerprint: string;
  /** @internal */
  readonly lineage: Lineage;
  /** @internal */
  readonly storage: Storage;
  readonly #body: DatasetBody;
  #columns: Record<string, AnyColumn> | undefined;
  #owners: Storage[] | undefined;
  /** The latest result of {@link at}, which may have been slow to make. */
  #latest: (EpochId & { samples: Dataset<AnyFields> | undefined }) | undefined;
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(key: Internal, body: DatasetBody, lineage: Lineage) {
    assertInternal(key, 'Dataset', 'openDataset');
    this.length = body.length;
    const { units, unreadable = [] } = body.meanings;
    const withUnit = (field: AnyField, name: string) =>
      units?.has(name) ? { ...field, unit: units.get(name) } : field;
    this.fields = mapValues(body.fields, withUnit) as F;
    this.unreadable = Object.fromEntries(Array.from(unreadable, ([name, { reason }]) => [name, reason]));
    this.files = body.files ?? [];
    this.classes = body.meanings.classes.get('label') ?? [];
    this.meanings = body.meanings;
    this.fingerprint = body.fingerprint;
    this.lineage = lineage;
    this.storage = body.storage;
    this.#body = body;
  }

  /** @internal All have the same view of as many stored rows. */
  get columns(): Readonly<Record<string, AnyColumn>> {
    this.#columns ??= this.#body.columns(this.owners);
    return this.#columns;
  }

  /** @internal Its own storage, and then those of the data sets that it is a view of. */
  get owners(): readonly Storage[] {
    this.#owners ??= [this.storage, ...new Set(this.#body.sources())];
    return this.#owners;
  }

  /** @internal */
  get anyColumn(): AnyColumn {
    return Object.values(this.columns)[0] as AnyColumn;
  }

  /**
   * Reads one sample, with a new typed array for each field, or a string. A scalar is an array of one value.
   * A picture is decoded by sharp, with the crop that it has in epoch 0 of seed 0.
   *
   * @param index - From 0 to `length - 1`.
   * @throws RangeError for another index. GpuError `CLOSED`, or `BAD_DATA` if the file cannot be read or the picture is broken.
   */
  async get(index: number): Promise<SampleOf<F>> {
    const sample = range(this.length, checkInteger('index', index, 0, this.length - 1), 1);
    const ioThreads = ioThreadsForReading();
    const read = async (column: AnyColumn, name: string) => {
      if (column instanceof Column) return column.read(ioThreads, sample);
      if (column instanceof ListColumn)
        return rowOf(
          column.field,
          await column.read(ioThreads, sample),
          0,
          () => `${show(name)} of sample ${index}`,
        );
      const { values, items } = await column.decode(ioThreads, sample, keyOf(0, 0, 'pictures'));
      const [error] = items.map(errorOf);
      return error ? Promise.reject(error) : values;
    };
    return guardUnreadable(
      { ...(await mapValuesAsync(this.columns, read)) },
      this.meanings.unreadable,
    ) as SampleOf<F>;
  }

  /**
   * The paths of pictures, as `batch.extra.path` has them. No picture is opened.
   *
   * @param indices - By default all, in order.
   * @throws TypeError unless it is a data set of pictures. RangeError for an index that is not a sample's. GpuError `CLOSED`.
   */
  async paths(indices?: Indices): Promise<string[]> {
    const { columns, length } = indices === undefined ? this : this.select(indices);
    const { image } = columns;
    if (!(image instanceof PictureColumn)) throw new TypeError('Only pictures from openImages have paths');
    const paths: string[] = [];
    for (const first of steps(length, PATHS_AT_ONCE)) {
      paths.push(
        ...(await image.paths(
          ioThreadsForReading(),
          range(length, first, Math.min(PATHS_AT_ONCE, length - first)),
        )),
      );
      await pace();
    }
    return paths;
  }

  /**
   * The bytes of one picture's file, not decoded.
   *
   * @throws TypeError unless it is a data set of pictures. RangeError for another index. GpuError `CLOSED` or `BAD_DATA`.
   */
  async encoded(index: number): Promise<Uint8Array> {
    const { image } = this.columns;
    if (!(image instanceof PictureColumn)) throw new TypeError('Only pictures from openImages are encoded');
    const sample = range(this.length, checkInteger('index', index, 0, this.length - 1), 1);
    const [{ picture, path }] = (await image.items(ioThreadsForReading(), sample)) as [PictureItem];
    if (!('path' in picture)) return picture as Uint8Array;
    return namingFile(path, 'encoded', async () => {
      await using file = await openDataFile(picture.path);
      const {
        offset = 0,
        size = file.size,
        ino = file.stats.ino,
        mtimeMs = file.stats.mtimeMs,
      } = picture.part ?? {};
      if (ino !== file.stats.ino || mtimeMs !== file.stats.mtimeMs)
        throw new Error('its shard has changed since it was opened');
      return await readAt(file.handle, offset, size);
    });
  }

  /**
   * Reads how many items each sample has in a field of lists, or how many bytes in one of strings or bytes.
   *
   * @throws TypeError for another field. GpuError `CLOSED`, or `BAD_DATA` if the file cannot be read.
   */
  async lengths(field: keyof F & string): Promise<Int32Array> {
    return await this.listColumn(field).lengths(ioThreadsForReading(), range(this.length));
  }

  /**
   * A view of the samples at `indices`, in that order.
   *
   * @param indices - They are copied, and may repeat.
   * @throws RangeError for an index that is not a sample's. GpuError `CLOSED`.
   */
  select(indices: Indices): Dataset<F> {
    const list = checkIndices('indices', 'each of indices', indices, this.length);
    const fingerprint = derivedFingerprint('select', this.fingerprint, digest(list));
    return this.view(
      { length: list.length, maps: [listOf(list)] },
      fingerprint,
      lineageOfSelection(this, list),
    );
  }

  /**
   * Deals the samples into views that share none. It takes no time or memory, at any length.
   *
   * Windows that overlap are dealt in runs, and the largest part loses those that would share a token with another.
   * A `mix` is split by splitting each of its data sets.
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
    checkOptions('split', options, ['seed', 'shuffle']);
    const seed = checkInteger('seed', options.seed ?? 0, 0);
    const shuffle = checkFlag('shuffle', options.shuffle, true);
    const parts: unknown = split(this, { counts: countsOf(sizes, this.length), seed, shuffle }, [...sizes]);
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
    checkOptions('pack', options, ['length', 'stride', 'separator']);
    const { dtype, shape } = column.item;
    const most = Math.floor(2 ** 40 / elementCount(shape));
    const length = checkInteger('length', options.length, 1, most);
    const stride = checkInteger('stride', options.stride ?? length, 1, most);
    const given = options.separator;
    const value = given === undefined ? undefined : encodeValue('separator', given, dtype);
    const separator = Buffer.alloc(elementCount(shape) * (value?.length ?? 0), value);
    const owners = [new Storage(), ...this.owners] as const;
    const windows = column.pack(ioThreadsForReading(), length, stride, separator, owners);
    const identity = derivedFingerprint('pack', this.fingerprint, field, length, stride, digest(separator));
    const { inEpoch, varies = false, split: splitSources } = this.lineage;
    const packAlike = (rows: Dataset<AnyFields>) => rows.pack(field, { length, stride, separator: given });
    return datasetOver({ [field]: windows }, identity, owners, {
      overlap: overlapOf(length, stride),
      varies,
      inEpoch: inEpoch && ((id) => (this.at(id) === this ? undefined : packAlike(this.at(id)))),
      split: splitSources && ((dealing) => splitAlike(this, dealing).map(packAlike)),
    });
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
    this.#closing ??= this.storage[Symbol.asyncDispose]();
    return this.#closing;
  }

  /** Calls {@link close}, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal The column of a field that the user has named, whose rows must vary in size. */
  listColumn(field: unknown): ListColumn {
    if (typeof field === 'string') checkReadable(this.meanings, field);
    const column = typeof field === 'string' ? this.columns[field] : undefined;
    if (column instanceof ListColumn) return column;
    const wanted = `the name of a field whose rows vary in length, among ${describeFields(this.fields)}`;
    throw wrongType('field', wanted, field);
  }

  /** @internal A view whose samples are those of this data set that `view` gives. */
  view({ length, maps }: RowView, fingerprint: string, lineage = PLAIN): Dataset<F> {
    return this.viewOfRows({ length, maps: [...maps, ...this.anyColumn.maps] }, fingerprint, lineage);
  }

  /** @internal The same, where `view` gives stored rows. */
  viewOfRows(view: RowView, fingerprint: string, lineage = PLAIN): Dataset<F> {
    this.anyColumn.checkOpen();
    const owners = [new Storage(), ...this.owners] as const;
    const columns = mapValues(this.columns, (column) => column.view(view, owners));
    return datasetOver(columns, fingerprint, owners, lineage, this.meanings);
  }

  /** @internal The same choice of stored rows, in every epoch, from a data set that has other columns for those rows. */
  over<G extends AnyFields>(stored: Dataset<G>): Dataset<G> {
    const { overlap, varies = false, inEpoch, split: splitSources } = this.lineage;
    return stored.viewOfRows(this.anyColumn, this.fingerprint, {
      overlap,
      varies,
      inEpoch: inEpoch && ((id) => (this.at(id) === this ? undefined : this.at(id).over(stored))),
      split: splitSources && ((dealing) => splitAlike(this, dealing).map((part) => part.over(stored))),
    });
  }

  /** @internal The samples that a loader gets in an epoch. */
  at({ epoch, legacy }: EpochId): Dataset<F> {
    if (this.#latest?.epoch !== epoch || this.#latest.legacy !== legacy)
      this.#latest = { epoch, legacy, samples: this.lineage.inEpoch?.({ epoch, legacy }) };
    return (this.#latest.samples ?? this) as Dataset<F>;
  }

  /** @internal Checks that its files are unchanged, and their checksums unless that would read far more than its own rows. */
  async verify(signal: AbortSignal): Promise<void> {
    const checksums = 2 * this.length >= this.anyColumn.storedRows;
    for (const owner of this.owners) await owner.verify(signal, checksums);
  }
}

printAs(Dataset, ({ length, fields, owners, classes }) => {
  const state = owners.some(({ isClosed }) => isClosed) ? ', closed' : '';
  const inClasses = classes.length > 0 ? ` in ${classes.length} classes` : '';
  return `${length} samples${inClasses} of ${describeFields(fields)}${state}`;
});

/** The user chose these samples by what `get` gives, so they do not vary. */
function lineageOfSelection(dataset: Dataset<AnyFields>, indices: Float64Array): Lineage {
  const { overlap, inEpoch, split: splitSources } = dataset.lineage;
  if (overlap === 0 && !inEpoch) return PLAIN;
  const isAscending = indices.every((index, i) => i === 0 || index > (indices[i - 1] as number));
  const splitInOrder: Lineage['split'] = (dealing) => {
    if (splitSources)
      throw new RangeError(
        'A selection from a mix of overlapping windows cannot be split: split the mix first',
      );
    const ascending = indices.toSorted().filter((index, i, sorted) => index !== sorted[i - 1]);
    return splitAlike(dataset.select(ascending), dealing);
  };
  return {
    overlap,
    inEpoch: inEpoch && ((id) => (id.legacy ? dataset.at(id).select(indices) : undefined)),
    split: overlap > 0 && (splitSources || !isAscending) ? splitInOrder : undefined,
  };
}
