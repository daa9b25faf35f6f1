import { inspect } from 'node:util';
import { isMainThread } from 'node:worker_threads';

/** A program that ignores its failures must not pile them up for ever. The first ones tell the most. */
const MAX_ERRORS = 1024;

const owing = new Set<UnreportedErrors>();

/** A worker's exit code is easy to miss, so its parent gets the error, as with an unhandled rejection. */
function throwInWorker(): void {
  for (const errors of owing) errors.throwFirst();
}

function reportAtExit(status: number): void {
  for (const errors of owing) {
    try {
      errors.throwFirst();
    } catch (error) {
      process.stderr.write(`gpu-streams: a command failed, and nothing waited for it:\n${inspect(error)}\n`);
      process.exitCode = status || 1;
    }
  }
}

let isListening = false;

/** The errors of one device that no code of the user's has been given. A process that ends with one has failed. */
export class UnreportedErrors {
  readonly #errors = new Set<unknown>();

  add(error: unknown): void {
    if (this.#errors.size < MAX_ERRORS) this.#errors.add(error);
    owing.add(this);
    if (isListening) return;
    isListening = true;
    process.on('exit', reportAtExit);
    if (!isMainThread) process.on('beforeExit', throwInWorker);
  }

  /** Notes that the user is about to get `error`, and returns it. */
  report<T>(error: T): T {
    if (this.#errors.delete(error) && this.#errors.size === 0) owing.delete(this);
    return error;
  }

  /** Forgets them all, and throws the first, if there is one. */
  throwFirst(): void {
    if (!owing.delete(this)) return;
    const [first] = this.#errors;
    this.#errors.clear();
    throw first;
  }
}
