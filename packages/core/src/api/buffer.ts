import {
  type AbortOptions,
  assertInternal,
  checkDType,
  checkInteger,
  closedError,
  type DType,
  dtypes,
  expectation,
  INTERNAL,
  type Internal,
  printAs,
  signalOf,
} from '#support';
import type { Device } from '../device/device.js';
import { collected } from '../driver/resource.js';
import { allEnded } from '../engine/wait.js';
import { addressOf } from '../memory/allocation.js';
import { formatOf, type Shape } from '../memory/shape.js';
import { VIEW, type View } from '../memory/view.js';
import { deviceOf } from './owners.js';

/**
 * Typed memory on a device, or a view of some. Closing it is safe at any time: the memory returns to the
 * device's pool when the last command that uses it has ended. Made by `device.alloc`.
 */
export class DeviceBuffer<D extends DType = DType> implements Disposable {
  readonly #view: View;
  /** For a view, the buffer that owns the memory, which must not be collected first. */
  readonly #owner: DeviceBuffer | undefined;

  /** @internal */
  constructor(key: Internal, view: View, parent?: DeviceBuffer) {
    assertInternal(key, 'DeviceBuffer', 'device.alloc, allocAsync, allocShared or wrapBuffer');
    this.#view = view;
    this.#owner = parent && (parent.#owner ?? parent);
    if (!parent) collected.register(this, view.allocation, this);
  }

  /** The type of its elements. */
  get dtype(): D {
    return this.#view.dtype as D;
  }

  /** The size of each axis, outermost first. */
  get shape(): readonly number[] {
    return this.#view.shape;
  }

  /** The number of elements. */
  get length(): number {
    return this.#view.length;
  }

  /** The size of its elements together, in bytes. */
  get byteLength(): number {
    return this.#view.byteLength;
  }

  /** The device that it belongs to. */
  get device(): Device {
    return deviceOf(this.#view.allocation.connection);
  }

  /**
   * The address of the first element, as kernels and other libraries see it. The library cannot see what is done with
   * an address, so bytes that were never written are cleared now, which waits for the driver. Inside the function of a
   * `stream.external` that names the buffer, nothing waits.
   *
   * @throws `CLOSED` once the buffer is closed, except inside the function of a `stream.external` that names it.
   */
  get pointer(): bigint {
    if (!this.#view.lent) {
      this.#assertOpen('pointer');
      this.#view.expose();
    }
    return BigInt(addressOf(this.#view));
  }

  /** Whether this buffer, its owner, the lease that it was made from or its device has been closed. */
  get closed(): boolean {
    return this.#view.closed;
  }

  /** @internal */
  get [VIEW](): View {
    return this.#view;
  }

  /**
   * A flat view of the elements from `start` up to `end`.
   *
   * @throws A `RangeError` if they do not lie within the buffer, or `CLOSED`.
   */
  subarray(start = 0, end = this.length): this {
    checkInteger('end', end, checkInteger('start', start, 0, this.length), this.length);
    return this.#derive('subarray', end - start, start);
  }

  /**
   * A view of part of the first axis, from `start` up to `end`.
   *
   * @throws A `RangeError` if those rows do not lie within the buffer, or `CLOSED`.
   */
  rows(start = 0, end = this.shape[0] ?? 1): this {
    const [count = 1, ...row] = this.shape;
    checkInteger('end', end, checkInteger('start', start, 0, count), count);
    return this.#derive('rows', [end - start, ...row], count === 0 ? 0 : start * (this.length / count));
  }

  /**
   * A view of the same elements with another shape.
   *
   * @throws A `RangeError` if the shape has another number of elements, or `CLOSED`.
   */
  reshape(shape: Shape): this {
    const view = this.#derive('reshape', shape, 0);
    if (view.length === this.length) return view;
    throw new RangeError(expectation('the shape', `one with ${this.length} elements`, shape));
  }

  /**
   * A view of the same bytes as elements of another dtype. The last axis grows or shrinks to fit.
   *
   * @throws A `RangeError` unless the buffer's start and its last axis are whole elements of `dtype`, or `CLOSED`.
   * @example
   * const bits = floats.view('u32');
   */
  view<E extends DType>(dtype: E): this extends SharedBuffer ? SharedBuffer<E> : DeviceBuffer<E> {
    const { bytes } = dtypes[checkDType('dtype', dtype)];
    const rowBytes = (this.shape.at(-1) ?? 1) * dtypes[this.dtype].bytes;
    if (rowBytes % bytes !== 0)
      throw new RangeError(`The last axis has ${rowBytes} bytes, which are not whole elements of ${dtype}`);
    if (addressOf(this.#view) % bytes !== 0)
      throw new RangeError(`The buffer's start is not aligned for ${dtype}`);
    const shape =
      bytes === dtypes[this.dtype].bytes ? this.shape : [...this.shape.slice(0, -1), rowBytes / bytes];
    return this.#derive('view', shape, 0, dtype) as never;
  }

  /**
   * A view of the same elements to lend out for a while. Closing it also ends every view made from it, with their
   * mappings, and a graph refuses them all, so the borrower cannot reach the memory afterwards.
   *
   * @throws `CLOSED`.
   */
  lease(): this {
    this.#assertOpen('lease');
    return this.#wrap(this.#view.derive(this.#view, 0, true));
  }

  /**
   * Resolves when the commands queued so far that use these bytes have ended, on every stream.
   *
   * @throws Rejects with `CLOSED`, `DEADLOCK`, `DEVICE_FAULT` or the signal's reason, but not with a command's failure.
   */
  async whenIdle(options?: AbortOptions): Promise<void> {
    const signal = signalOf('whenIdle', options);
    this.#assertOpen('whenIdle');
    const { allocation, offset, byteLength } = this.#view;
    await allEnded(byteLength > 0 ? allocation.hazards.usersOf(offset, offset + byteLength) : [], signal);
    allocation.connection.throwIfLost();
  }

  /** Ends this view, or this buffer and all its views, and the mappings made through it. Queued work still runs. */
  close(): void {
    if (!this.#owner) collected.unregister(this);
    this.#view.close();
  }

  /** Calls {@link close}, for `using`. */
  [Symbol.dispose](): void {
    this.close();
  }

  #derive(operation: string, shape: Shape, start: number, dtype: DType = this.dtype): this {
    this.#assertOpen(operation);
    return this.#wrap(this.#view.derive(formatOf(dtype, shape), start * dtypes[dtype].bytes));
  }

  #wrap(view: View): this {
    return new (this.constructor as typeof DeviceBuffer<D>)(INTERNAL, view, this) as this;
  }

  #assertOpen(operation: string): void {
    if (this.closed) throw closedError('buffer', operation);
  }
}

/** A buffer that the host can also map, with `stream.mapBuffer`, and so fill or read with no staging copy. */
export class SharedBuffer<D extends DType = DType> extends DeviceBuffer<D> {
  /** Sets it apart from a plain {@link DeviceBuffer}, for the compiler too. */
  get shared(): true {
    return true;
  }
}

printAs(
  DeviceBuffer,
  ({ dtype, shape, device, closed }) =>
    `${dtype}[${shape.join(', ')}] on ${device.info.id}${closed ? ', closed' : ''}`,
);
