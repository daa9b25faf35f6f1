// The three routes by which an encoded step reaches the driver. Each ends the step with a mark, even if it fails.

import { now } from '#support';
import { native } from './addon.js';
import { encoder } from './encoder.js';
import { enterGate, leaveGate } from './gate.js';
import { hasRefusals, isRingEmpty, isThreadAwake, pushStep } from './ring.js';

/**
 * `direct`: this thread calls the driver. `ring`: the submission thread does, soon. `detour`: the driver's queue may
 * be full, so a thread that is free to wait does.
 */
export type Route = 'direct' | 'ring' | 'detour';

/** A burst is this many steps within one turn of the event loop, at the pace below or faster. */
const BURST_STEPS = 8;
const BURST_MS = 0.15;
/** A thread that has slept starts cold, which costs more than it saves on fewer steps than this. */
const STEPS_TO_WAKE = 32;

let steps = 0;
let windowStart = 0;
let bursting = false;
let threadCalled = false;

/** Counts a step, and tells whether it is part of a burst. */
export function countStep(): boolean {
  if (++steps === 2) windowStart = now();
  else if (steps % BURST_STEPS === 0) {
    const time = now();
    bursting = time - windowStart < BURST_MS;
    windowStart = time;
    threadCalled = false;
  }
  return bursting;
}

export function endBurst(): void {
  steps = 0;
  bursting = false;
}

/** Whether a step given to the thread now would start at once. If not, a long burst wakes it for later ones. */
export function isThreadReady(): boolean {
  if (isThreadAwake()) return true;
  if (steps >= STEPS_TO_WAKE && !threadCalled) {
    threadCalled = true;
    native.wakeSubmitter();
  }
  return false;
}

/** Inside the gate, with the ring empty. Throws the driver's refusal. */
export function runStep(stream: number): void {
  native.runStep(stream, encoder.take(), true);
}

/** Runs the records encoded so far without ending the step, as a command on the direct route may. */
export function runRecords(stream: number): void {
  const length = encoder.take();
  if (length > 0) native.runStep(stream, length, false);
}

/** A refusal comes back through {@link deliverRefusals}. */
export function postStep(stream: number): void {
  const length = encoder.take();
  if (pushStep(stream, length)) return;
  native.settle(false);
  if (!pushStep(stream, length)) native.runStep(stream, length, true);
}

/** With the ring empty. Rejects with the driver's refusal. */
export function detourStep(stream: number): Promise<void> {
  return native.detourStep(stream, encoder.take());
}

/**
 * Waits until the ring is empty, which takes no longer than making its calls on this thread would have. False if
 * the driver is not free for that.
 */
export function settleRing(): boolean {
  if (isRingEmpty()) return true;
  if (!enterGate()) return false;
  native.settle(true);
  leaveGate();
  return isRingEmpty();
}

/** Told that the thread has skipped a stream's steps from `ticket` on. Returns the last ticket given out so far. */
export type RefusalListener = (ticket: number, error: unknown) => number;

/** By native stream. */
export const refusalListeners = new Map<number, RefusalListener>();

/** Passes on what the driver has refused the thread. True if there was anything. */
export function deliverRefusals(): boolean {
  if (!hasRefusals()) return false;
  for (const { stream, ticket, error } of native.takeRefusals()) {
    const lastSkipped = refusalListeners.get(stream)?.(ticket, error);
    if (lastSkipped !== undefined) native.resumeAfter(stream, lastSkipped);
  }
  return true;
}
