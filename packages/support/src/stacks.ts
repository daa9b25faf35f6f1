// An error that the addon or the scheduler makes has no frame of the user's code in its stack. These add them.

import { GpuError } from './errors.js';

/** Many waits may share one error, which gets the frames of the first few. */
const MAX_CALLERS = 4;
const callers = new WeakMap<GpuError, number>();

/** Errors of the user's own are left alone. */
function wantsFrames(error: unknown): error is GpuError {
  return error instanceof GpuError && (callers.get(error) ?? 0) < MAX_CALLERS;
}

function addFrames(error: GpuError, holder: { stack?: string }, wanted: RegExp): void {
  const own = String(error.stack);
  const frames = String(holder.stack)
    .split('\n')
    .filter((line) => wanted.test(line) && !own.includes(line));
  if (frames.length === 0) return;
  callers.set(error, (callers.get(error) ?? 0) + 1);
  error.stack = [own, ...frames].join('\n');
}

/** A rejection handler that adds the async functions which await its promise. It costs nothing until a failure. */
export function rethrowWithAwaiters(error: unknown): never {
  if (!wantsFrames(error)) throw error;
  const holder = {};
  Error.captureStackTrace(holder, rethrowWithAwaiters);
  addFrames(error, holder, /^\s+at async /);
  throw error;
}

/** Follows `promise`, and adds the current stack to its error. That takes microseconds, so it is for slow calls. */
export function withCallerStack<T>(promise: Promise<T>): Promise<T> {
  const holder = {};
  Error.captureStackTrace(holder, withCallerStack);
  return promise.catch((error) => {
    if (wantsFrames(error)) addFrames(error, holder, /^\s+at /);
    throw error;
  });
}
