// The gate keeps this thread out of the driver while a call there would have to wait: see cpp/runtime/driver_gate.h.

import { now, Queue, setTimeout } from '#support';
import { onConnect } from './addon.js';

// The words of a `DriverGate::Words`.
const ENTERED = 0;
const SLOW_CALLS = 1;
const OVERLOADS = 2;
/** `DriverGate::kHalf`. */
const HALF = 2 ** 16;

/** Slow calls of other threads announce no end, so a shut gate is simply tried again after this long. */
export const RETRY_MS = 1;
const CHORES_MS = 0.5;

let words: Int32Array;
let depth = 0;
const chores = new Queue<() => void>();

onConnect((shared) => {
  words = new Int32Array(shared.gate);
});

/** Whether the process has queued so much on some device that the driver may block a caller for want of room. */
export function isOverloaded(): boolean {
  return words[OVERLOADS] !== 0;
}

/** Whether a slow call has shut this thread's gate, and left the submission thread's open. */
export function isOnlyThreadAdmitted(): boolean {
  const slowCalls = Atomics.load(words, SLOW_CALLS);
  return slowCalls !== 0 && slowCalls % HALF === 0 && !isOverloaded();
}

/** True if the driver can be called without waiting, in which case {@link leaveGate} must follow. */
export function enterGate(): boolean {
  if (isOverloaded()) return false;
  if (depth === 0) {
    Atomics.store(words, ENTERED, 1);
    if (Atomics.load(words, SLOW_CALLS) !== 0) {
      Atomics.store(words, ENTERED, 0);
      return false;
    }
  }
  depth++;
  return true;
}

export function leaveGate(): void {
  // Only entering needs a fence: a slow call that sees this late just starts late.
  if (--depth === 0) words[ENTERED] = 0;
}

/** Runs `fn` inside the gate, or returns false if that is shut. */
export function tryDriver(fn: () => void): boolean {
  if (!enterGate()) return false;
  try {
    fn();
  } finally {
    leaveGate();
  }
  return true;
}

/** Runs `chore`, which must not throw, inside the gate: now, or as soon as that opens. Chores keep their order. */
export function whenDriverFree(chore: () => void): void {
  if (chores.length === 0 && tryDriver(chore)) return;
  if (chores.length === 0) setTimeout(doChores, RETRY_MS);
  chores.push(chore);
}

function doChores(): void {
  const deadline = now() + CHORES_MS;
  tryDriver(() => {
    while (chores.length > 0 && now() < deadline) {
      chores.at(0)();
      chores.shift();
    }
  });
  if (chores.length > 0) setTimeout(doChores, RETRY_MS);
}
