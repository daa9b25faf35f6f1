import { now, pace, Queue, setImmediate } from '#support';

/** How long copies may hold one turn of the event loop, give or take the last. */
const TURN_MS = 0.5;

const waiting = new Queue<() => void>();

function turn(): void {
  const deadline = now() + TURN_MS;
  do waiting.shift()?.();
  while (waiting.length > 0 && now() < deadline);
  if (waiting.length > 0) setImmediate(turn);
}

/** Whether this turn of the event loop has time for one more short copy, and no other is waiting for its turn. */
export function hasTimeToCopy(): boolean {
  return waiting.length === 0 && pace() === undefined;
}

/** Runs a short copy on the JavaScript thread, on a turn of the event loop that has time for it. */
export function copyInTurn(copy: () => void): Promise<void> {
  return new Promise((resolve, reject) => {
    if (waiting.length === 0) setImmediate(turn);
    waiting.push(() => {
      try {
        resolve(copy());
      } catch (error) {
        reject(error);
      }
    });
  });
}
