import { DeviceBuffer } from 'gpu-streams';
import {
  type ArrayOf,
  assertInternal,
  checkDType,
  checkFlag,
  checkInteger,
  checkKeys,
  checkShape,
  closedError,
  type DType,
  dtypes,
  GpuError,
  INTERNAL,
  type Internal,
  isArrayOf,
  pace,
  printAs,
  show,
  warnOf,
  wrongType,
} from '#support';
import { encodeNpyHeader } from '../formats/npy.js';
import { checkPath, type FilePath, type Path, showPath } from '../formats/paths.js';
import { PendingFile } from '../formats/pending-file.js';
import { checkIndices, type Indices } from '../order/indices.js';
import { byteLengthOf, bytesOf, describeField, elementCount, type Field } from '../storage/fields.js';
import { toHost } from './save-tensors.js';
import { inParallel } from './settle.js';

/** The writer keeps a bit for each row. */
const MAX_ROWS = 2 ** 34;

/** As many as Node has threads for files. */
const WRITES_AT_ONCE = 4;

/**
 * Starts a .npy file whose rows may be written in any order. The path gets the whole file at `close()`, or stays as
 * it was, even if the process is killed.
 *
 * @param array - The dtype, and the shape of the whole array, whose first axis counts the rows.
 * @throws GpuError `BAD_DATA`, with the cause, if the file cannot be made.
 * @example
 * await using scores = await createNpyWriter('scores.npy', { dtype: 'f32', shape: [dataset.length, 10] });
 * for await (const batch of loader) await scores.write(batch.indices, predict(batch));
 * await scores.close();
 */
export async function createNpyWriter<D extends DType>(path: Path, array: Field<D>): Promise<NpyWriter<D>> {
  const target = checkPath('path', path);
  checkKeys('the array of createNpyWriter', array, ['dtype', 'shape']);
  const checked = { dtype: checkDType('dtype', array.dtype) as D, shape: checkShape('shape', array.shape) };
  if (checked.shape.length === 0) throw new RangeError('Expected shape to be [rows, ...], but got []');
  const rows = checkInteger('the number of rows', checked.shape[0], 0, MAX_ROWS);
  if (!Number.isSafeInteger(byteLengthOf(checked)))
    throw new RangeError(`The shape ${show(checked.shape)} is impossibly large`);
  const written = new Uint8Array(Math.ceil(rows / 8));
  return new NpyWriter(
    INTERNAL,
    target,
    checked,
    written,
    await PendingFile.create(target, 'createNpyWriter'),
  );
}

/** A .npy file that is being written. {@link createNpyWriter} makes one. */
export class NpyWriter<D extends DType = DType> implements AsyncDisposable {
  /** The type of the array's values. */
  readonly dtype: D;
  /** The shape of the whole array. */
  readonly shape: readonly number[];
  readonly #path: FilePath;
  readonly #file: PendingFile;
  readonly #header: Buffer;
  readonly #written: Uint8Array;
  #missing: number;
  /** The latest write. Each waits for the one before, and once one has failed, so do all later ones. */
  #writing: Promise<void> = Promise.resolve();
  #ending: Promise<void> | undefined;

  /** @internal */
  constructor(key: Internal, path: FilePath, array: Field<D>, written: Uint8Array, file: PendingFile) {
    assertInternal(key, 'NpyWriter', 'createNpyWriter');
    this.dtype = array.dtype;
    this.shape = Object.freeze(array.shape);
    this.#path = path;
    this.#file = file;
    this.#header = encodeNpyHeader(array);
    this.#written = written;
    this.#missing = this.#rows;
  }

  /** How many rows have not been written yet. */
  get missing(): number {
    return this.#missing;
  }

  /**
   * Writes rows. A row that is written again keeps its later values.
   *
   * @param indices - Where each row goes. -1 leaves a row out, so `batch.indices` serves as it is.
   * @param values - The rows, end to end. A device buffer is read at this point of its work, and may be closed at
   * once. Leave a typed array alone until this settles.
   * @throws TypeError or RangeError if the values or indices do not fit, and nothing is written. GpuError `BAD_DATA`
   * if the file cannot be written, after which the writer can only fail; or `CLOSED`.
   */
  async write(indices: Indices, values: ArrayOf<D> | DeviceBuffer<D>): Promise<void> {
    if (this.#ending) throw closedError('writer', 'write');
    const { dtype } = this;
    const rows = checkIndices('indices', 'each of indices', indices, this.#rows, -1);
    if (values instanceof DeviceBuffer ? values.dtype !== dtype : !isArrayOf(dtype, values))
      throw wrongType('values', `a ${dtypes[dtype].Array.name} or a DeviceBuffer of ${dtype}`, values);
    const width = elementCount(this.shape.slice(1));
    if (values.length !== rows.length * width)
      throw new RangeError(
        `Expected ${rows.length} rows of ${width} values, but got ${values.length} values`,
      );
    const reading = toHost(values);
    reading.catch(() => {}); // It is reported when its turn comes.
    this.#writing = this.#writing.then(async () => this.#writeRows(rows, bytesOf(await reading)));
    await this.#writing;
    await pace();
  }

  /**
   * Waits for the writes, and puts the file at its path. If it fails, no file is left.
   *
   * @param options - With `allowMissing`, rows that were never written are zeros.
   * @throws GpuError `BAD_DATA` if rows are missing, or the file cannot be written; `CLOSED` after {@link abort}.
   */
  async close(options: { allowMissing?: boolean } = {}): Promise<void> {
    checkKeys('the options of close', options, ['allowMissing']);
    this.#ending ??= this.#finish(checkFlag('allowMissing', options.allowMissing, false));
    return this.#ending;
  }

  /** Gives the file up, and leaves the path as it was. After {@link close} it does nothing. */
  async abort(): Promise<void> {
    this.#ending ??= this.#writing
      .finally(() => this.#file[Symbol.asyncDispose]())
      .then(() => Promise.reject(closedError('writer', 'close')));
    await this.#ending.catch(() => {});
  }

  /** Closes a file that has all its rows. Any other is given up with a warning, which hides no error in flight. */
  async [Symbol.asyncDispose](): Promise<void> {
    const hasFailed = await this.#writing.then(
      () => false,
      () => true,
    );
    if (this.#ending || hasFailed) return this.abort();
    if (this.#missing === 0) return this.close();
    warnOf(this.#incomplete());
    return this.abort();
  }

  get #rows(): number {
    return this.shape[0] as number;
  }

  async #writeRows(rows: Float64Array, bytes: Uint8Array): Promise<void> {
    const rowBytes = byteLengthOf({ dtype: this.dtype, shape: this.shape.slice(1) });
    if (bytes.length !== rows.length * rowBytes)
      throw new TypeError('The values were detached or shrunk during their write');
    // Writes of the same row must not overtake each other.
    const hasRepeats = rows.toSorted().some((row, i, sorted) => row >= 0 && row === sorted[i - 1]);
    await inParallel(runsOf(rows), hasRepeats ? 1 : WRITES_AT_ONCE, async ({ at, row, count }) => {
      await this.#file.write(
        this.#header.length + row * rowBytes,
        bytes.subarray(at * rowBytes, (at + count) * rowBytes),
      );
      for (let done = row; done < row + count; done++) {
        if (!this.#has(done)) this.#missing--;
        const byte = Math.floor(done / 8);
        this.#written[byte] = (this.#written[byte] as number) | (1 << (done % 8));
      }
    });
  }

  #has(row: number): boolean {
    return (((this.#written[Math.floor(row / 8)] as number) >> (row % 8)) & 1) === 1;
  }

  async #finish(allowMissing: boolean): Promise<void> {
    await using file = this.#file;
    await this.#writing;
    if (this.#missing > 0 && !allowMissing) throw this.#incomplete();
    await file.commit(this.#header, this.#header.length + byteLengthOf(this));
  }

  #incomplete(): GpuError {
    let first = 8 * this.#written.findIndex((bits) => bits !== 0xff);
    while (this.#has(first)) first++;
    const lack = `${this.#missing} of its ${this.#rows} rows were never written, the first being row ${first}`;
    return new GpuError('BAD_DATA', `${showPath(this.#path)} was not saved: ${lack}`, { operation: 'close' });
  }
}

printAs(NpyWriter, (writer) => `${describeField(writer)}, ${writer.missing} rows missing`);

/** The runs of consecutive rows, each with its position `at` among the indices. */
function* runsOf(rows: Float64Array): Generator<{ at: number; row: number; count: number }> {
  for (let at = 0, count = 1; at < rows.length; at += count, count = 1) {
    const row = rows[at] as number;
    if (row < 0) continue;
    while (rows[at + count] === row + count) count++;
    yield { at, row, count };
  }
}
