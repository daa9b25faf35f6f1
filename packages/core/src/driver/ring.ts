// This thread's end of the ring that the submission thread reads: see cpp/submission/submitter.h.

import { native, onConnect } from './addon.js';
import { encoder } from './encoder.js';

// The words of a `Submitter::Control`. Those that different threads write lie a cache line apart.
const WRITTEN = 0;
const DONE = 16;
const AWAKE = 32;
const REFUSALS = 33;

/** A step starts with its length and its stream. */
const HEADER_WORDS = 2;

let control: Int32Array;
let ring: Int32Array;
/** The words ever written and known to be done with, modulo 2 ** 32. */
let written = 0;
let done = 0;

onConnect((shared) => {
  control = new Int32Array(shared.control);
  ring = new Int32Array(shared.ring);
});

/** Whether the thread has passed every step that it was given to the driver. */
export function isRingEmpty(): boolean {
  if (done !== written) done = Atomics.load(control, DONE);
  return done === written;
}

function hasRoom(words: number): boolean {
  if (((written - done) | 0) + words <= ring.length) return true;
  done = Atomics.load(control, DONE);
  return ((written - done) | 0) + words <= ring.length;
}

/** Whether any step but a freakishly long one would fit. */
export function ringHasRoom(): boolean {
  return hasRoom(ring.length >> 2);
}

export function isThreadAwake(): boolean {
  return control[AWAKE] !== 0;
}

export function hasRefusals(): boolean {
  return control[REFUSALS] !== 0;
}

/** Gives the thread the encoder's first `length` words as a step of `stream`. False if they do not fit. */
export function pushStep(stream: number, length: number): boolean {
  const total = HEADER_WORDS + length;
  let at = written & (ring.length - 1);
  // A step is never split at the end of the ring. What is left there becomes a step of no stream.
  const padding = at + total > ring.length ? ring.length - at : 0;
  if (!hasRoom(padding + total)) return false;
  if (padding > 0) {
    ring[at] = padding;
    ring[at + 1] = 0;
    at = 0;
  }
  ring[at] = total;
  ring[at + 1] = stream;
  const { words } = encoder;
  for (let i = 0; i < length; i++) ring[at + HEADER_WORDS + i] = words[i] as number;
  written = (written + padding + total) | 0;
  Atomics.store(control, WRITTEN, written);
  if (Atomics.load(control, AWAKE) === 0) native.wakeSubmitter();
  return true;
}
