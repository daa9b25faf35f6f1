import { now, setImmediate } from './clock.js';

/** How long a loop over settled promises may hold one turn of the event loop. */
const SLICE_MS = 0.5;

let turn: Promise<void> | undefined;
let sliceEnd = 0;

/**
 * Awaiting promises that are already settled never lets timers, I/O or signals run. So every call that can settle
 * without waiting awaits this too: nothing at first, and the event loop's next turn once such calls have used up
 * their slice of the current one.
 */
export function pace(): Promise<void> | undefined {
  if (turn) return now() > sliceEnd ? turn : undefined;
  sliceEnd = now() + SLICE_MS;
  turn = new Promise((resolve) =>
    setImmediate(() => {
      turn = undefined;
      resolve();
    }),
  );
  return undefined;
}
