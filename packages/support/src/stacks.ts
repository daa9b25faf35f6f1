// An error that the addon or the scheduler makes has no frame of the user's code in its stack. These add them.

import { GpuError } from './errors.js';

const completed = new WeakSet<GpuError>();

/** Several waits may share one error, which keeps the frames of the first. Errors of the user's own are left alone. */
function addFrames(error: unknown, holder: { stack?: string }, wanted: RegExp): void {
  if (!(error instanceof GpuError) || completed.has(error)) return;
  const own = String(error.stack);
  const frames = String(holder.stack)
    .split('\n')
    .filter((line) => wanted.test(line) && !own.includes(line));
  if (frames.length === 0) return;
  completed.add(error);
  error.stack = [own, ...frames].join('\n');
}

/** A rejection handler that adds the async functions which await its promise. It costs nothing until a failure. */
export function rethrowWithAwaiters(error: unknown): never {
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
    addFrames(error, holder, /^\s+at /);
    throw error;
  });
}
