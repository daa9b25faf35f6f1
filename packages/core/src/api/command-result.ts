import { onAbort } from '#support';
import type { Command } from '../engine/command.js';
import { throwIfFailed, waitFor } from '../engine/wait.js';
import type { GpuEvent } from './event.js';

/** The promise of a command's value, which also gives the command's event. */
export interface CommandResult<T> extends Promise<T> {
  /** Reached when the command has ended. Other commands can wait for it. */
  readonly event: GpuEvent;
}

/** @internal An operation that has a value once its command has ended. */
export interface Valued<T> {
  /** The same value at each call. */
  value(): T;
  /** The signal has aborted first, whether or not anybody is waiting. */
  abandon(): void;
}

function ignore(): void {}

/**
 * @internal A real promise, which settles when its command ends. Only a call of `then`, as `await` makes, counts as waiting for
 * it. So a result that is ignored costs no polling, causes no unhandled rejection, and leaves its failure for the
 * stream's next `synchronize`.
 */
export class ResultPromise<T> extends Promise<T> implements CommandResult<T> {
  readonly event: GpuEvent;
  readonly #wait: () => Promise<T>;
  #waiting: Promise<T> | undefined;

  constructor(event: GpuEvent, wait: () => Promise<T>, start: ConstructorParameters<typeof Promise<T>>[0]) {
    super(start);
    super.then(undefined, ignore);
    this.event = event;
    this.#wait = wait;
  }

  static override get [Symbol.species](): PromiseConstructor {
    return Promise;
  }

  // biome-ignore lint/suspicious/noThenProperty: this is a promise.
  override then<A = T, B = never>(
    onValue?: ((value: T) => A | PromiseLike<A>) | null,
    onFailed?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.#waiting ??= this.#wait();
    return this.#waiting.then(onValue, onFailed);
  }
}

/** @internal */
export function resultOf<T>(
  command: Command,
  event: GpuEvent,
  operation: Valued<T>,
  signal: AbortSignal | undefined,
): CommandResult<T> {
  let aborted = false;
  const outcome = () => {
    throwIfFailed(command);
    return operation.value();
  };
  const wait = () => waitFor(command, outcome, aborted || !command.ended ? signal : undefined);

  return new ResultPromise(event, wait, (resolve, reject) => {
    const abort = () => {
      aborted = true;
      operation.abandon();
      reject(signal?.reason);
    };
    if (signal?.aborted) return abort();
    const unlisten = signal && onAbort(signal, abort);
    const settle = () => {
      unlisten?.();
      try {
        if (command.failure) reject(command.failure.error);
        else if (!aborted) resolve(operation.value());
      } catch (error) {
        reject(error);
      }
    };
    if (command.ended) settle();
    else command.listen(settle);
  });
}
