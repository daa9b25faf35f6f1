import { AsyncResource } from 'node:async_hooks';
import type { Scope } from '../engine/scope.js';

/** Returns a function that calls `fn` in the async context that is current now. */
export function inCallersContext<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
): (...args: Args) => Result {
  const resource = new AsyncResource('gpu-streams');
  return (...args) => resource.runInAsyncScope(fn, undefined, ...args);
}

/** Returns a function that calls `fn` in a scope, within the async context that is current now. */
export function inScope<Args extends unknown[]>(
  fn: (...args: Args) => unknown,
): (scope: Scope, ...args: Args) => Promise<unknown> | undefined {
  return inCallersContext((scope: Scope, ...args: Args) =>
    scope.run(() => {
      // A returned event is adopted inside the scope, so that waiting for it counts as the function's own wait.
      const result = fn(...args) as PromiseLike<unknown> | undefined;
      return typeof result?.then === 'function' ? Promise.resolve(result) : undefined;
    }),
  );
}
