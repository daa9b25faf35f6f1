import type { DType } from '#support';
import { clearNow } from '../driver/memory.js';
import type { Allocation, DataRange } from './allocation.js';
import { Contents } from './contents.js';
import type { Mapping } from './mapping.js';
import type { Format, Shape } from './shape.js';

/** The key under which a public buffer gives the layers below it its {@link View}. */
export const VIEW: unique symbol = Symbol('view');

/** The allocations of the commands whose user's function is running now, which may ask for their addresses. */
const lent: Allocation[] = [];

/** The state behind a `DeviceBuffer`: typed bytes of an allocation, and whether they may still be used. */
export class View implements DataRange {
  readonly dtype: DType;
  readonly length: number;
  readonly byteLength: number;
  readonly allocation: Allocation;
  readonly contents: Contents;
  readonly offset: number;
  /** Whether the host can map it. */
  readonly shared: boolean;
  /** False for the view that owns the allocation. */
  readonly derived: boolean;
  #shape: Shape;
  /** The nearest lease that this view was made from. */
  readonly #lease: View | undefined;
  readonly #isLease: boolean;
  #closed = false;
  /** Those that closing this view ends. */
  #mappings: Set<Mapping> | undefined = undefined;

  constructor(
    format: Format,
    allocation: Allocation,
    shared: boolean,
    contents = new Contents(format.byteLength, false),
    offset = 0,
    parent?: View,
    isLease = false,
  ) {
    this.dtype = format.dtype;
    this.length = format.length;
    this.byteLength = format.byteLength;
    this.allocation = allocation;
    this.contents = contents;
    this.offset = offset;
    this.shared = shared;
    this.derived = parent !== undefined;
    this.#shape = format.shape;
    this.#lease = parent && (parent.#isLease ? parent : parent.#lease);
    this.#isLease = isLease;
  }

  get shape(): readonly number[] {
    if (typeof this.#shape === 'number') this.#shape = Object.freeze([this.#shape]);
    return this.#shape;
  }

  get closed(): boolean {
    const { allocation } = this;
    return this.#closed || allocation.closed || allocation.connection.closed || this.#lease?.closed === true;
  }

  get leased(): boolean {
    return this.#isLease || this.#lease !== undefined;
  }

  /** Whether the command whose user's function is running now has declared this memory, and so holds it. */
  get lent(): boolean {
    return lent.includes(this.allocation);
  }

  /** What stands for this view among the {@link keepersAbove} of those made from it. */
  get keeper(): object {
    return this.derived ? this : this.allocation;
  }

  /** What else ends this view by closing, nearest first: the leases that it was made from, and its allocation. */
  keepersAbove(): object[] {
    if (!this.derived) return [];
    return this.#lease ? [this.#lease, ...this.#lease.keepersAbove()] : [this.allocation];
  }

  /** A view that starts `byteOffset` into this one. */
  derive(format: Format, byteOffset: number, isLease = false): View {
    return new View(
      format,
      this.allocation,
      this.shared,
      this.contents,
      this.offset + byteOffset,
      this,
      isLease,
    );
  }

  /** For code that is about to get the address, and to use it unseen. Waits for the driver if any byte is unwritten. */
  expose(): void {
    const { connection, address, memory } = this.allocation;
    this.contents.expose((spans) => {
      const addresses = spans.map(({ start }) => address + start);
      const sizes = spans.map(({ start, end }) => end - start);
      memory.engine.streams.lend((stream) => clearNow(connection, stream, addresses, sizes));
    });
  }

  /** Begins a mapping, which ends if this view closes, or a lease that it was made from. */
  map(): Mapping {
    const lists: Set<Mapping>[] = [];
    for (let view: View | undefined = this; view?.derived; view = view.#lease) {
      view.#mappings ??= new Set();
      lists.push(view.#mappings);
    }
    return this.allocation.memory.mappings.begin(this, lists);
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    if (!this.derived) this.allocation.close();
    else if (this.#mappings) this.allocation.memory.mappings.abandon(this.#mappings);
  }
}

/** Calls `fn`, during which these views, which a command holds, give their addresses even if they have closed. */
export function lendAddresses<T>(views: readonly View[], fn: () => T): T {
  const before = lent.length;
  for (const view of views) lent.push(view.allocation);
  try {
    return fn();
  } finally {
    lent.length = before;
  }
}
