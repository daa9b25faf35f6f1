import { setMaxListeners } from 'node:events';

/** Ends every wait of an epoch at once, however long the user's own promises take. */
export class Interrupter {
  readonly #controller = new AbortController();
  readonly #waits = new Set<(reason: unknown) => void>();
  readonly signal: AbortSignal = this.#controller.signal;

  constructor() {
    setMaxListeners(0, this.signal); // Every running get() may listen.
  }

  interrupt(reason: unknown): void {
    this.#controller.abort(reason);
    for (const reject of this.#waits) reject(this.signal.reason);
    this.#waits.clear();
  }

  check(): void {
    this.signal.throwIfAborted();
  }

  /** Follows `wait` unless the epoch ends first. */
  guard<T>(wait: T | PromiseLike<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.signal.aborted) reject(this.signal.reason);
      else this.#waits.add(reject);
      Promise.resolve(wait)
        .then(resolve, reject)
        .then(() => this.#waits.delete(reject));
    });
  }
}
