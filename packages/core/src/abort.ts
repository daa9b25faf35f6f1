import { checkOptions } from './checks.js';
import { expectation } from './errors.js';

/** The option of every wait that can be given up. */
export interface AbortOptions {
  /** Ends the wait with the signal's reason. Work on the device runs on. */
  signal?: AbortSignal | undefined;
}

export function checkSignal(signal: unknown): asserts signal is AbortSignal | undefined {
  if (signal !== undefined && !(signal instanceof AbortSignal)) {
    throw new TypeError(expectation('signal', 'an AbortSignal', signal));
  }
}

/** Follows `promise` unless `signal` aborts first. Leaves no listener behind. */
export function abortable<T>(promise: PromiseLike<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return Promise.resolve(promise);
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    const forget = () => signal.removeEventListener('abort', abort);
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort, { once: true });
    promise.then(forget, forget);
    promise.then(resolve, reject);
  });
}

/** The checked signal of an options argument. */
export function signalOf(options: AbortOptions | undefined): AbortSignal | undefined {
  const { signal } = checkOptions(options);
  checkSignal(signal);
  return signal;
}
