import { AsyncResource } from 'node:async_hooks';
import { types } from 'node:util';
import { native } from '../driver.js';
import type { DeviceOperation, HostOperation } from '../engine/operation.js';
import { runInScope } from '../scope.js';

/** Returns a function that calls `fn` in the async context that is current now. */
export function inCallersContext<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
): (...args: Args) => Result {
  const resource = new AsyncResource('gpu-streams');
  return (...args) => resource.runInAsyncScope(fn, undefined, ...args);
}

export function callbackOperation(fn: () => unknown, essential = false): HostOperation {
  // A returned event is adopted inside the scope, so that waiting for it counts as the callback's own wait.
  const call = () => {
    const result = fn() as PromiseLike<unknown> | undefined;
    return typeof result?.then === 'function' ? Promise.resolve(result) : undefined;
  };
  return { essential, run: inCallersContext((scope: object) => runInScope(scope, call)) };
}

/** There is no telling how much another library enqueues. A BLAS call is a few kernels. */
const EXTERNAL_LOAD = 16;

export function externalOperation(fn: (handle: bigint) => unknown): DeviceOperation {
  const enqueue = inCallersContext(fn);
  return {
    load: EXTERNAL_LOAD,
    issue(_stream, { lane }) {
      const { handle } = lane.track.info;
      let result: unknown;
      // The function's own error is carried round the addon, which could only rethrow an object as it is.
      let thrown: { error: unknown } | undefined;
      native.withContext(lane.context.id, () => {
        try {
          result = enqueue(handle);
        } catch (error) {
          thrown = { error };
        }
      });
      if (thrown) throw thrown.error;
      if (types.isPromise(result)) {
        throw new TypeError('The function given to external must enqueue its work before it returns');
      }
      return 'done';
    },
    label: () => ({ kind: 'external', name: fn.name || 'external' }),
  };
}
