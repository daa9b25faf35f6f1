import type { Connection } from '../driver/connection.js';
import { Resource } from '../driver/resource.js';
import { captureGraph, instantiateGraph } from '../driver/streams.js';
import type { Engine } from '../engine/engine.js';
import { ORDINARY } from '../engine/stream-supply.js';
import { addressOf, type DataRange } from '../memory/allocation.js';
import type { View } from '../memory/view.js';
import { lastCheck } from './arguments.js';
import type { Recordable, Rows, Usage, User } from './operation.js';

interface Access {
  range: DataRange;
  usage: Usage;
  rows: Rows | undefined;
}

const leaseCheck: User = {
  ...lastCheck,
  use(view, usage) {
    lastCheck.use(view, usage);
    if (!view.leased) return;
    throw new TypeError(
      "A graph cannot hold a leased buffer, such as a loader's batch: copy it into one of your own",
    );
  },
};

/** What a graph runs, and everything that this keeps alive. */
export class Recording extends Resource implements User {
  readonly connection: Connection;
  /** The variables of its kernels' programs, whose lists may grow after the capture. */
  readonly variables = new Set<readonly DataRange[]>();
  readonly #operations: Recordable[] = [];
  readonly #accesses = new Map<string, Access>();
  readonly #holds = new Set<Resource>();
  #nativeId = 0;

  constructor(connection: Connection) {
    super(() => this.#dispose());
    this.connection = connection;
  }

  get operations(): readonly Recordable[] {
    return this.#operations;
  }

  /** In the order of their first use, which tells whether a replay reads what was there before it. */
  get accesses(): Iterable<Access> {
    return this.#accesses.values();
  }

  /** The driver's own graph, or 0. */
  get nativeId(): number {
    return this.#nativeId;
  }

  add(operation: Recordable): void {
    operation.declare(leaseCheck);
    operation.declare(this);
    this.#operations.push(operation);
    if (operation.variables) this.variables.add(operation.variables);
  }

  use(view: View, usage: Usage, rows?: Rows): void {
    this.touch(view, usage, rows);
  }

  touch(range: DataRange, usage: Usage, rows?: Rows): void {
    const { allocation, contents, offset, byteLength } = range;
    const key = `${addressOf(range)} ${byteLength} ${usage} ${rows && Object.values(rows)}`;
    if (this.#accesses.get(key)?.range.allocation === allocation) return;
    // Two wrappers may have the same address, and each must be held.
    const unique = this.#accesses.has(key) ? `${key} ${this.#accesses.size}` : key;
    this.#accesses.set(unique, { range: { allocation, contents, offset, byteLength }, usage, rows });
    allocation.retain();
    allocation.countGraph(1);
  }

  /** No operation that a graph takes does this. */
  order(): void {}

  hold(resource: Resource): void {
    if (this.#holds.has(resource)) return;
    this.#holds.add(resource);
    resource.retain();
  }

  /** Makes the driver's own graph of what has been added. */
  async compile({ connection, streams }: Engine): Promise<void> {
    const stream = await streams.acquire(ORDINARY);
    try {
      this.#nativeId = await connection.callWhenFree('capture', () =>
        captureGraph(stream, (encoder) => {
          for (const operation of this.#operations) operation.issue(encoder);
        }),
      );
    } catch (error) {
      connection.release(stream); // It may still be capturing.
      throw error;
    }
    streams.giveBack(ORDINARY, stream);
    connection.assertUsable('capture');
    await instantiateGraph(connection, this.#nativeId);
  }

  #dispose(): void {
    if (this.#nativeId !== 0) this.connection.discard([this.#nativeId]);
    for (const { range } of this.#accesses.values()) {
      range.allocation.countGraph(-1);
      range.allocation.release();
    }
    for (const resource of this.#holds) resource.release();
    this.#accesses.clear();
    this.#holds.clear();
    this.#operations.length = 0;
  }
}
