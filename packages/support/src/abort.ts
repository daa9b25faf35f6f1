import { wrongType } from './checks.js';
import { checkOptions } from './options.js';

/** The option of every wait that can be given up. */
export interface AbortOptions {
  /** Ends the wait with the signal's reason. Work on the device runs on. */
  signal?: AbortSignal | undefined;
}

export function checkSignal(signal: unknown): AbortSignal | undefined {
  if (signal === undefined || signal instanceof AbortSignal) return signal;
  throw wrongType('signal', 'an AbortSignal', signal);
}

const listeners = new WeakMap<AbortSignal, Set<() => void>>();

function notify(this: AbortSignal): void {
  for (const listener of listeners.get(this) ?? []) listener();
}

/**
 * Calls `listener` when `signal` aborts, until the returned function is called. Any number of waits share one real
 * listener, since Node takes linear time to add each one and warns about more than ten.
 */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const group = listeners.get(signal) ?? new Set();
  if (group.size === 0) {
    listeners.set(signal, group);
    signal.addEventListener('abort', notify);
  }
  group.add(listener);
  return () => {
    if (group.delete(listener) && group.size === 0) signal.removeEventListener('abort', notify);
  };
}

/** Follows `promise` unless `signal` aborts first. Leaves no listener behind. */
export function abortable<T>(promise: PromiseLike<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return Promise.resolve(promise);
  return new Promise((resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    const forget = onAbort(signal, () => {
      forget();
      reject(signal.reason);
    });
    promise.then(
      (value) => {
        forget();
        resolve(value);
      },
      (error) => {
        forget();
        reject(error);
      },
    );
  });
}

const ONLY_SIGNAL = ['signal'];

/** The checked signal of an operation whose only option that is. */
export function signalOf(operation: string, options: AbortOptions | undefined): AbortSignal | undefined {
  return checkSignal(checkOptions(operation, options, ONLY_SIGNAL).signal);
}
