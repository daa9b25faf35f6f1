import { expose, revoke } from '../driver/memory.js';
import type { Block } from './block-cache.js';
import type { Quarantine } from './quarantine.js';

/** Shared by all devices, since a registry that is itself collected never calls back. */
const detachedBuffers = new FinalizationRegistry<() => void>((release) => release());

/** An ArrayBuffer over part of a block, which may go on reaching it after its mapping has ended. */
export class Exposure {
  readonly #id: number;
  readonly #buffer: WeakRef<ArrayBuffer>;
  readonly #hold: () => () => void;
  #release: (() => void) | undefined;
  #isAttached = true;

  constructor(quarantine: Quarantine, block: Block, address: number, bytes: number) {
    const { id, buffer } = expose(block.id, address, bytes, () => this.#onUnreachable());
    this.#id = id;
    this.#buffer = new WeakRef(buffer);
    this.#hold = () => quarantine.hold(block);
  }

  /** Undefined once it has been collected. */
  get buffer(): ArrayBuffer | undefined {
    return this.#buffer.deref();
  }

  /** Leaves the buffer usable, and keeps the block in quarantine until it, or its successor, has been collected. */
  outlive(): void {
    if (this.#isAttached) this.#release ??= this.#hold();
  }

  /**
   * Detaches the buffer. Node's asynchronous I/O keeps the address of an array that it was given, detached or not, and
   * keeps the array alive meanwhile. So with `mayBeInUse` the block stays in quarantine until that has been collected.
   */
  detach(mayBeInUse: boolean): void {
    const { buffer } = this;
    if (!this.#isAttached || !buffer || !revoke(this.#id, buffer)) {
      this.outlive(); // It was transferred, or is being collected.
      return;
    }
    this.#isAttached = false;
    if (mayBeInUse) detachedBuffers.register(buffer, this.#release ?? this.#hold());
    else this.#release?.();
  }

  #onUnreachable(): void {
    if (!this.#isAttached) return;
    this.#isAttached = false;
    revoke(this.#id, undefined);
    this.#release?.();
  }
}
