import { now, sleep } from '#support';
import { reportMemory } from '../driver/memory.js';

/** Reporting this much more external memory makes V8 collect at once. */
const PRESSURE = 2 ** 36;
const FINALIZERS_MS = 10;
/** After a collection that freed nothing, the next waits this many times as long as that one held the event loop. */
const REST_FACTOR = 4;

let coming: Promise<void> | undefined;
let restUntil = 0;

/**
 * Resolves once a full garbage collection has run, and the buffers that it found dropped have been closed. All who
 * ask meanwhile share one. `liveBytes` tells whether it helped.
 */
export function collectGarbage(liveBytes: () => number): Promise<void> {
  coming ??= collect(liveBytes).finally(() => {
    coming = undefined;
  });
  return coming;
}

async function collect(liveBytes: () => number): Promise<void> {
  await sleep(Math.max(restUntil - now(), 0));
  const before = liveBytes();
  const start = now();
  reportMemory(PRESSURE);
  reportMemory(-PRESSURE);
  const held = now() - start;
  await sleep(FINALIZERS_MS);
  restUntil = liveBytes() < before ? 0 : start + (1 + REST_FACTOR) * held;
}
