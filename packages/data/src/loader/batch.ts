import { type Device, DeviceBuffer, type DType, GpuError, type TypedArray } from 'gpu-streams';
import {
  assertInternal,
  checkDType,
  checkShape,
  type Internal,
  isObject,
  printAs,
  wrongType,
} from '#support';
import type { Load } from '../delivery/load.js';
import type { Delivered } from '../delivery/route.js';
import { MAX_LIST_LENGTH } from '../order/indices.js';
import { guardUnreadable } from '../sources/meanings.js';
import type { BatchInfo } from '../sources/source.js';
import { allocateArray, dtypesOf, mapValues } from '../storage/fields.js';
import type { BatchArray } from './types.js';

/**
 * A batch of samples. Its device buffers are valid until the next batch is taken or the loop ends, and throw
 * `CLOSED` afterwards; work that was queued on them by then is safe. Typed arrays are the caller's to keep.
 */
export class Batch<
  Data = unknown,
  On extends Device | undefined = Device | undefined,
  Extra = Record<string, unknown[]>,
> implements Disposable
{
  /** Rows in the batch, padding included. */
  readonly size: number;
  /** Rows that are samples. They come first, and padding is zeros, or `padValue` in a list. */
  readonly validSize: number;
  /** The batch's place in its epoch, from 0. */
  readonly index: number;
  /** The epoch that it belongs to, from 0. */
  readonly epoch: number;
  /**
   * Strings, bytes and whatever else the samples had besides their arrays: one entry per valid sample. A data set's
   * strings are decoded when they are first read, which throws `BAD_DATA` if one is not UTF-8.
   */
  readonly extra: Extra;
  /** For each field of lists, how many items each row has before its padding. They are the caller's to keep. */
  readonly lengths: Record<string, Int32Array>;
  /** The same lengths on the loader's device, for as long as `data` is. It is empty without a device. */
  readonly deviceLengths: Record<string, DeviceBuffer<'i32'>>;
  #data: Record<string, unknown>;
  #indices: number[] | BatchInfo['indices'];
  readonly #load: Load;
  readonly #device: Device | undefined;
  readonly #leases: DeviceBuffer[] = [];
  #hostShapes: Map<unknown, readonly number[]> | undefined;
  #isCurrent = true;
  #retains = 0;

  /** @internal */
  constructor(
    key: Internal,
    info: BatchInfo,
    arrays: Record<string, Delivered>,
    deviceLengths: Record<string, Delivered>,
    epoch: number,
    load: Load,
    device: Device | undefined,
  ) {
    assertInternal(key, 'Batch', 'a loop over a DataLoader');
    this.size = info.size;
    this.validSize = info.validSize;
    this.index = info.index;
    this.epoch = epoch;
    this.extra = guardUnreadable(info.extra ?? {}, info.unreadable) as Extra;
    this.#indices = info.indices;
    this.#load = load;
    this.#device = device;
    this.#data = guardUnreadable(
      mapValues(arrays, (array) => this.#lend(array)),
      info.unreadable,
    );
    this.lengths = info.lists?.size
      ? Object.fromEntries(Array.from(info.lists, ([name, { lengths }]) => [name, lengths]))
      : {};
    this.deviceLengths = mapValues(deviceLengths, (array) => this.#lend(array) as DeviceBuffer<'i32'>);
    load.hold();
  }

  /** An array per field, shaped `[size, ...sample]`, or what `transform` returned. */
  get data(): Data {
    return this.#data as Data;
  }

  /** The shape of each array in `data`. */
  get shapes(): { [Name in keyof Data]: readonly number[] } {
    const shapes = mapValues(this.#data, (array) => {
      if (array instanceof DeviceBuffer) return array.shape;
      return (
        this.#hostShapes?.get(array) ?? (dtypesOf(array).length > 0 ? [(array as TypedArray).length] : [])
      );
    });
    return shapes as { [Name in keyof Data]: readonly number[] };
  }

  /**
   * The index of each row's sample in the source, or -1 for padding.
   *
   * @throws RangeError for a batch of more than 2 ** 25 rows, which is too long for an array.
   */
  get indices(): readonly number[] {
    if (typeof this.#indices === 'function') {
      if (this.size > MAX_LIST_LENGTH)
        throw new RangeError(
          `A batch of ${this.size} rows is past the limit of ${MAX_LIST_LENGTH} for indices`,
        );
      const valid = this.#indices();
      const indices = new Array<number>(this.size);
      for (let row = 0; row < this.size; row++)
        indices[row] = row < valid.length ? (valid[row] as number) : -1;
      this.#indices = indices;
    }
    return this.#indices;
  }

  /**
   * Memory that reads as zeros, and lives as long as the batch.
   *
   * @param shape - A length, or the size of each axis.
   * @throws GpuError `OUT_OF_MEMORY`, or `CLOSED` once the batch's turn is over.
   */
  alloc<D extends DType>(dtype: D, shape: number | readonly number[]): BatchArray<D, On> {
    this.#checkValid();
    const field = { dtype: checkDType('dtype', dtype), shape: checkShape('shape', [shape].flat()) };
    const array = this.#device
      ? this.#load.own(this.#device.alloc(dtype, field.shape))
      : { data: allocateArray(field), shape: field.shape };
    return this.#lend(array) as BatchArray<D, On>;
  }

  /**
   * Keeps the batch valid past its turn, until a matching {@link release}. The loader uses other memory meanwhile.
   *
   * @throws GpuError `CLOSED` if its turn is over already.
   */
  retain(): this {
    this.#checkValid();
    this.#retains++;
    return this;
  }

  /** Undoes one {@link retain}, if there is one to undo. */
  release(): void {
    if (this.#retains === 0) return;
    this.#retains--;
    this.#endIfUnused();
  }

  /** Calls {@link release}, for `using kept = batch.retain()`. */
  [Symbol.dispose](): void {
    this.release();
  }

  /** @internal Takes what `transform` returned. */
  replaceData(data: unknown): void {
    if (data === undefined) return;
    if (!isObject(data) || data instanceof DeviceBuffer || ArrayBuffer.isView(data)) {
      throw wrongType('the result of transform', 'a record of arrays by name, or undefined', data);
    }
    this.#data = data;
  }

  /** @internal The batch's turn is over, or will never come. */
  leave(): void {
    if (!this.#isCurrent) return;
    this.#isCurrent = false;
    this.#endIfUnused();
  }

  get #isUsed(): boolean {
    return this.#isCurrent || this.#retains > 0;
  }

  #lend(array: Delivered): DeviceBuffer | TypedArray {
    if (array instanceof DeviceBuffer) {
      const lease = array.lease();
      this.#leases.push(lease);
      return lease;
    }
    this.#hostShapes ??= new Map();
    this.#hostShapes.set(array.data, array.shape);
    return array.data;
  }

  #checkValid(): void {
    if (this.#isUsed || !this.#device) return;
    throw new GpuError('CLOSED', "The batch's turn is over; call retain() before taking the next one");
  }

  #endIfUnused(): void {
    if (this.#isUsed || !this.#device) return;
    for (const lease of this.#leases) lease.close();
    this.#load.release();
  }
}

printAs(Batch, ({ index, epoch, size, validSize, data }) => {
  const rows = validSize === size ? `${size} samples` : `${validSize} samples in ${size} rows`;
  return `${index} of epoch ${epoch}, ${rows} of ${Object.keys(data as object).join(', ')}`;
});
