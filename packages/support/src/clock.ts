// Time and timers as they were when the library was loaded. A test runner's fake timers replace the global ones,
// and a device does not wait for a fake clock to be advanced, so the library uses only these.

import { performance } from 'node:perf_hooks';
import timers from 'node:timers';

export const { setImmediate, setTimeout, clearTimeout, setInterval, clearInterval } = timers;

/** Milliseconds on a monotonic clock. */
export const now: () => number = performance.now.bind(performance);

const SETTLED = Promise.resolve();

/** Like `queueMicrotask`, which Jest fakes too. */
export function soon(task: () => void): void {
  SETTLED.then(task);
}

/** Resolves on the event loop's next turn. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
