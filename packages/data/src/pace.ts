import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 0.5;

let nextTurn: Promise<void> | undefined;
let sliceEnd = 0;

/**
 * Awaiting promises that are already settled never lets timers or I/O run. Loops that may do so await this,
 * which is the event loop's next turn once they have used up their slice of the current one.
 */
export function pace(): Promise<void> | undefined {
  if (nextTurn) return performance.now() > sliceEnd ? nextTurn : undefined;
  sliceEnd = performance.now() + SLICE_MS;
  nextTurn = setImmediate().then(() => {
    nextTurn = undefined;
  });
  return undefined;
}
