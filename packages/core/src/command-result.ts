import { onAbort } from '#support';
import type { Command } from './engine/command.js';
import { hasEnded, throwIfFailed, waitFor } from './engine/wait.js';
import type { GpuEvent } from './event.js';

/** The promise of a command's value, which also gives the command's event. */
export interface CommandResult<T> extends Promise<T> {
  readonly event: GpuEvent;
}

/**
 * Starts waiting only when somebody listens. That is how a result that is ignored causes no unhandled
 * rejection, costs no polling, and leaves its failure for the stream's next `synchronize`.
 */
class LazyResult<T> extends Promise<T> implements CommandResult<T> {
  readonly event: GpuEvent;
  readonly #start: () => Promise<T>;
  #started: Promise<T> | undefined;

  constructor(event: GpuEvent, start: () => Promise<T>) {
    super(() => {});
    this.event = event;
    this.#start = start;
  }

  static override get [Symbol.species](): PromiseConstructor {
    return Promise;
  }

  // biome-ignore lint/suspicious/noThenProperty: this is a promise.
  override then<A = T, B = never>(
    onValue?: ((value: T) => A | PromiseLike<A>) | null,
    onFailed?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.#started ??= this.#start();
    return this.#started.then(onValue, onFailed);
  }
}

/** @internal `cancel` runs if `signal` aborts before the command ends, whether or not anybody is waiting. */
export function resultOf<T>(
  command: Command,
  event: GpuEvent,
  value: () => T,
  signal: AbortSignal | undefined,
  cancel: () => void,
): CommandResult<T> {
  let aborted = false;
  const abort = () => {
    aborted = true;
    cancel();
  };
  if (signal?.aborted) abort();
  else if (signal && !hasEnded(command)) command.listen(onAbort(signal, abort));
  const outcome = () => {
    throwIfFailed(command);
    return value();
  };
  return new LazyResult(event, () =>
    waitFor(command, outcome, aborted || !hasEnded(command) ? signal : undefined),
  );
}
