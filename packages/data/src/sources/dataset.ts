import { checkInteger, checkKeys, GpuError, isObject, show, wrongType } from '#support';
import { Column } from '../storage/column.js';
import { type Fields, mapValues } from '../storage/fields.js';
import { Storage } from '../storage/storage.js';
import type { FieldOf, FieldSource } from './field-source.js';
import { fingerprint, probeContent } from './fingerprint.js';
import { openLayout } from './open-field.js';

/** The options of {@link openDataset}. */
export interface DatasetOptions {
  /** The most memory that compressed and Fortran-order files may be decoded into, in all. @default 4 GiB */
  maxDecodedBytes?: number;
}

/** Arrays of equal length, whose rows are the fields of each sample. {@link openDataset} makes one. */
export class Dataset<F extends Fields = Fields> implements AsyncDisposable {
  /** The number of samples. */
  readonly length: number;
  /** The dtype and shape of each field of one sample. */
  readonly fields: F;
  /** @internal */
  readonly fingerprint: string;
  readonly #columns: Readonly<Record<string, Column>>;
  readonly #storage: Storage;
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(columns: Record<string, Column>, content: Record<string, string>, storage: Storage) {
    this.length = Object.values(columns)[0]?.length ?? 0;
    this.fields = mapValues(columns, ({ layout }) => ({
      dtype: layout.dtype,
      shape: [...layout.shape],
    })) as Fields as F;
    this.fingerprint = fingerprint(this.length, this.fields, content);
    this.#columns = columns;
    this.#storage = storage;
  }

  /** @internal */
  get columns(): Readonly<Record<string, Column>> {
    return this.#columns;
  }

  /** Closes the files and frees the memory. A loader that goes on to read from them fails with `CLOSED`. */
  close(): Promise<void> {
    this.#closing ??= this.#storage[Symbol.asyncDispose]();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/**
 * Opens files or arrays as the fields of a data set. Uncompressed files in C order are mapped, not read, so
 * they may be larger than memory. A file that is not valid rejects with `BAD_DATA`, its name and the cause.
 *
 * @example
 * await using dataset = await openDataset({ image: 'images-idx3-ubyte.gz', label: 'labels.npy' });
 */
export async function openDataset<const Sources extends Record<string, FieldSource>>(
  sources: Sources,
  options: DatasetOptions = {},
): Promise<Dataset<{ [Name in keyof Sources]: FieldOf<Sources[Name]> }>> {
  if (!isObject(sources) || Array.isArray(sources) || Object.keys(sources).length === 0) {
    throw wrongType('fields', 'an object with a source for each field', sources);
  }
  checkKeys('options', options, ['maxDecodedBytes']);
  const storage = new Storage(checkInteger('maxDecodedBytes', options.maxDecodedBytes ?? 2 ** 32, 0));
  try {
    const columns: Record<string, Column> = Object.create(null);
    const content: Record<string, string> = Object.create(null);
    for (const [name, source] of Object.entries(sources)) {
      const column = new Column(await openLayout(name, source, storage), storage);
      columns[name] = column;
      content[name] = await probeContent(column);
    }
    checkEqualLengths(columns, sources);
    return new Dataset(columns, content, storage);
  } catch (error) {
    await storage[Symbol.asyncDispose]();
    throw error;
  }
}

function checkEqualLengths(columns: Record<string, Column>, sources: Record<string, FieldSource>): void {
  if (new Set(Object.values(columns).map(({ length }) => length)).size === 1) return;
  const lengths = Object.entries(sources).map(([name, source]) => {
    const paths = typeof source === 'object' && 'path' in source ? source.path : source;
    const origin =
      typeof paths === 'object' && 'data' in paths ? 'in memory' : show([paths].flat().join(', '));
    return `${name} (${origin}) has ${columns[name]?.length} samples`;
  });
  throw new GpuError('BAD_DATA', `The fields are of unequal length: ${lengths.join(', ')}`, {
    operation: 'openDataset',
  });
}
