/** Something that is disposed of once its owner has closed it and its last user has let go. */
export interface Holdable {
  retain(): void;
  release(): void;
}

/** A {@link Holdable} whose disposal is a function. */
export class Resource implements Holdable {
  #closed = false;
  #users = 1; // The owner.
  readonly #dispose: () => unknown;

  constructor(dispose: () => unknown) {
    this.#dispose = dispose;
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** How many hold it, the owner included. */
  get users(): number {
    return this.#users;
  }

  retain(): void {
    this.#users++;
  }

  release(): void {
    if (--this.#users === 0) this.#dispose();
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.release();
  }
}

/** The safety net: closes what a collected public object owned. Closing never waits for the driver. */
export const collected = new FinalizationRegistry<{ close(): void }>((owned) => owned.close());
