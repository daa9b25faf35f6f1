import { DeviceBuffer } from 'gpu-streams';
import {
  type ArrayOf,
  assertInternal,
  checkDType,
  checkFlag,
  checkInteger,
  checkKeys,
  checkOptions,
  checkShape,
  closedError,
  type DType,
  dtypes,
  GpuError,
  INTERNAL,
  type Internal,
  inParallel,
  isArrayOf,
  pace,
  printAs,
  show,
  wrongType,
} from '#support';
import { encodeNpyHeader } from '../formats/npy.js';
import { checkPath, type FilePath, type Path, showPath } from '../formats/paths.js';
import type { Indices } from '../order/indices.js';
import { byteLengthOf, bytesOf, describeField, elementCount, type Field, sum } from '../storage/fields.js';
import { PendingFile } from './pending-file.js';
import { checkedSlices, copyIndices, hasRepeats, runsOf } from './row-runs.js';
import { toHost } from './save-tensors.js';

/** The writer keeps a bit for each row. */
const MAX_ROWS = 2 ** 34;

/** Added to the name of a file that is kept although it lacks rows. */
const INCOMPLETE = '.incomplete';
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
  /** How many rows were missing when `close` last refused. */
  #refusedAt: number | undefined;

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
    const rows = copyIndices(indices);
    if (values instanceof DeviceBuffer ? values.dtype !== dtype : !isArrayOf(dtype, values))
      throw wrongType('values', `a ${dtypes[dtype].Array.name} or a DeviceBuffer of ${dtype}`, values);
    const width = elementCount(this.shape.slice(1));
    if (values.length !== rows.length * width)
      throw new RangeError(
        `Expected ${rows.length} rows of ${width} values, but got ${values.length} values`,
      );
    const ready = Promise.all([checkedSlices(rows, this.#rows), toHost(values)]);
    // Bad indices, or a buffer that cannot be read, fail only this call.
    const accepted = ready.catch(() => undefined);
    this.#writing = this.#writing.then(async () => {
      const [slices, array] = (await accepted) ?? [];
      if (slices && array) await this.#writeRows(slices, bytesOf(array));
    });
    await this.#writing;
    await ready;
    await pace();
  }

  /**
   * Waits for the writes, and puts the file at its path. If rows are missing, the writer stays open, and keeps the
   * others. After any other failure no file is left.
   *
   * @param options - With `allowMissing`, rows that were never written are zeros.
   * @throws GpuError `BAD_DATA` if rows are missing, or the file cannot be written; `CLOSED` after {@link abort}.
   */
  async close(options: { allowMissing?: boolean } = {}): Promise<void> {
    checkOptions('close', options, ['allowMissing']);
    const allowMissing = checkFlag('allowMissing', options.allowMissing, false);
    if (!this.#ending && !allowMissing && (await this.#lacksRows())) {
      this.#refusedAt = this.#missing;
      throw this.#incomplete(
        `Write them, or close with allowMissing. The end of "await using" saves the rest as ${this.#keptPath}`,
      );
    }
    this.#ending ??= this.#finish('');
    return this.#ending;
  }

  /** Gives the file up, and leaves the path as it was. After {@link close} it does nothing. */
  async abort(): Promise<void> {
    this.#ending ??= this.#writing
      .finally(() => this.#file[Symbol.asyncDispose]())
      .then(() => Promise.reject(closedError('writer', 'close')));
    await this.#ending.catch(() => {});
  }

  /**
   * Closes a file that has all its rows. One that has only some is saved with `.incomplete` after its name, and with
   * zeros for the rest.
   *
   * @throws GpuError `BAD_DATA` if rows are missing, unless {@link close} has just said so.
   */
  async [Symbol.asyncDispose](): Promise<void> {
    const lacksRows = await this.#lacksRows();
    if (this.#ending || (await this.#hasFailed())) return this.abort();
    if (!lacksRows) return this.close();
    const hasRows = this.#missing < this.#rows;
    if (hasRows) this.#ending = this.#finish(INCOMPLETE);
    await (this.#ending ?? this.abort());
    this.#ending = Promise.reject(closedError('writer', 'close'));
    this.#ending.catch(() => {});
    if (this.#refusedAt !== this.#missing)
      throw this.#incomplete(
        hasRows ? `The rest are in ${this.#keptPath}` : 'Call abort() to give a file up',
      );
  }

  get #keptPath(): string {
    return showPath(Buffer.concat([Buffer.from(this.#path), Buffer.from(INCOMPLETE)]));
  }

  /** Waits for the writes so far. */
  #hasFailed(): Promise<boolean> {
    return this.#writing.then(
      () => false,
      () => true,
    );
  }

  /** Whether the writes so far have succeeded, and left some rows out. */
  async #lacksRows(): Promise<boolean> {
    return this.#missing > 0 && !(await this.#hasFailed()) && this.#missing > 0 && !this.#ending;
  }

  get #rows(): number {
    return this.shape[0] as number;
  }

  async #writeRows(slices: readonly Float64Array[], bytes: Uint8Array): Promise<void> {
    const rowBytes = byteLengthOf({ dtype: this.dtype, shape: this.shape.slice(1) });
    const byteLength = sum(slices.map(({ length }) => length)) * rowBytes;
    let first = 0;
    for (const rows of slices) {
      // Writes of the same row must not overtake each other.
      await inParallel(runsOf(rows), hasRepeats(rows) ? 1 : WRITES_AT_ONCE, async ({ at, row, count }) => {
        if (bytes.length !== byteLength)
          throw new TypeError('The values were detached or shrunk during their write');
        const start = (first + at) * rowBytes;
        await this.#file.write(
          this.#header.length + row * rowBytes,
          bytes.subarray(start, start + count * rowBytes),
        );
        for (let done = row; done < row + count; done++) {
          if (!this.#has(done)) this.#missing--;
          const byte = Math.floor(done / 8);
          this.#written[byte] = (this.#written[byte] as number) | (1 << (done % 8));
        }
      });
      first += rows.length;
      await pace();
    }
  }

  #has(row: number): boolean {
    return (((this.#written[Math.floor(row / 8)] as number) >> (row % 8)) & 1) === 1;
  }

  async #finish(suffix: string): Promise<void> {
    await using file = this.#file;
    await this.#writing;
    await file.commit(this.#header, this.#header.length + byteLengthOf(this), suffix);
  }

  #incomplete(advice: string): GpuError {
    let first = 8 * this.#written.findIndex((bits) => bits !== 0xff);
    while (this.#has(first)) first++;
    const lack = `${this.#missing} of its ${this.#rows} rows were never written, the first being row ${first}`;
    return new GpuError('BAD_DATA', `${showPath(this.#path)} was not saved: ${lack}. ${advice}`, {
      operation: 'close',
    });
  }
}

printAs(NpyWriter, (writer) => `${describeField(writer)}, ${writer.missing} rows missing`);
