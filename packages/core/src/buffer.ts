import {
  type AbortOptions,
  checkInteger,
  closedError,
  type DType,
  dtypes,
  expectation,
  signalOf,
} from '#support';
import type { Device } from './device.js';
import type { Context } from './engine/context.js';
import { collected } from './engine/resource.js';
import { allEnded } from './engine/wait.js';
import { type Allocation, addressOf, assertUnmapped } from './memory/allocation.js';
import { type Layout, layoutOf, type Shape } from './shape.js';

/**
 * Typed memory on a device, or a view of some. Closing it is safe at any time: the memory returns to the
 * device's pool when the last command that uses it has ended.
 */
export class DeviceBuffer<D extends DType = DType> implements Disposable {
  readonly #dtype: D;
  readonly #layout: Layout;
  readonly #allocation: Allocation;
  readonly #offset: number;
  /** For a view, the buffer that owns the memory, which must not be collected first. */
  readonly #owner: DeviceBuffer<D> | undefined;
  /** The nearest lease that this view was made from. */
  readonly #lease: DeviceBuffer<D> | undefined;
  #isLease = false;
  #closed = false;

  /** @internal */
  constructor(dtype: D, layout: Layout, allocation: Allocation, offset = 0, parent?: DeviceBuffer<D>) {
    this.#dtype = dtype;
    this.#layout = layout;
    this.#allocation = allocation;
    this.#offset = offset;
    this.#owner = parent && (parent.#owner ?? parent);
    this.#lease = parent && (parent.#isLease ? parent : parent.#lease);
    if (!parent) collected.register(this, allocation, this);
  }

  get dtype(): D {
    return this.#dtype;
  }

  get shape(): readonly number[] {
    const layout = this.#layout;
    if (typeof layout.shape === 'number') layout.shape = Object.freeze([layout.shape]);
    return layout.shape;
  }

  /** The number of elements. */
  get length(): number {
    return this.#layout.length;
  }

  get byteLength(): number {
    return this.#layout.byteLength;
  }

  get device(): Device {
    return this.#allocation.context.device;
  }

  /** The address of the first element, as kernels and other libraries see it. */
  get pointer(): bigint {
    this.#assertOpen('pointer');
    return BigInt(addressOf(this));
  }

  get closed(): boolean {
    const allocation = this.#allocation;
    return this.#closed || allocation.closed || allocation.context.closed || this.#lease?.closed === true;
  }

  /** @internal */
  get allocation(): Allocation {
    return this.#allocation;
  }

  /** @internal */
  get offset(): number {
    return this.#offset;
  }

  /** @internal */
  get isView(): boolean {
    return this.#owner !== undefined;
  }

  /** @internal */
  get leased(): boolean {
    return this.#isLease || this.#lease !== undefined;
  }

  /** A flat view of the elements from `start` up to `end`. */
  subarray(start = 0, end = this.length): this {
    checkInteger('end', end, checkInteger('start', start, 0, this.length), this.length);
    return this.#view('subarray', end - start, start);
  }

  /** A view of part of the first axis, from `start` up to `end`. */
  rows(start = 0, end = this.shape[0] ?? 1): this {
    const [count = 1, ...row] = this.shape;
    checkInteger('end', end, checkInteger('start', start, 0, count), count);
    return this.#view('rows', [end - start, ...row], count === 0 ? 0 : start * (this.length / count));
  }

  /** A view of the same elements with another shape. */
  reshape(shape: Shape): this {
    const view = this.#view('reshape', shape, 0);
    if (view.length === this.length) return view;
    throw new RangeError(expectation('the shape', `one with ${this.length} elements`, shape));
  }

  /**
   * A view of the same elements to lend out for a while. Closing it also ends every view made from it, and a
   * graph refuses them all, so the borrower cannot reach the memory afterwards.
   */
  lease(): this {
    const view = this.#view('lease', this.#layout.shape, 0);
    view.#isLease = true;
    return view;
  }

  /** Resolves when the commands queued so far that use these bytes have ended, on every stream. */
  async whenIdle(options?: AbortOptions): Promise<void> {
    const signal = signalOf('whenIdle', options);
    this.#assertOpen('whenIdle');
    const { hazards, context } = this.#allocation;
    const users = this.byteLength > 0 ? hazards.usersOf(this.#offset, this.#offset + this.byteLength) : [];
    await allEnded(users, signal);
    if (context.fault) throw context.fault;
  }

  /** Ends this view, or this buffer and all its views. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    if (this.#owner) return;
    collected.unregister(this);
    this.#allocation.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #view(operation: string, shape: Shape, start: number): this {
    this.#assertOpen(operation);
    const View = this.constructor as typeof DeviceBuffer<D>;
    const offset = this.#offset + start * dtypes[this.#dtype].bytes;
    return new View(this.#dtype, layoutOf(this.#dtype, shape), this.#allocation, offset, this) as this;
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

/** @internal Checks that `value` is an open buffer of this device. */
export function checkOpenBuffer(context: Context, name: string, value: unknown): DeviceBuffer {
  if (!(value instanceof DeviceBuffer)) throw new TypeError(expectation(name, 'a DeviceBuffer', value));
  context.assertOwns(value.allocation.context, name);
  if (value.closed) throw closedError(`buffer given as ${name}`);
  return value;
}

/** @internal Checks that a command may touch `value`. */
export function checkBuffer(context: Context, name: string, value: unknown): DeviceBuffer {
  const buffer = checkOpenBuffer(context, name, value);
  if (buffer.allocation.mappings) assertUnmapped(buffer, name);
  return buffer;
}
