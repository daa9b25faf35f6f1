import { clearInterval, setImmediate, setInterval, setTimeout } from 'node:timers';
import { Queue } from '#support';
import { tryDriver } from '../driver.js';
import type { Lane } from './lane.js';

/** How long one turn may hold the event loop. */
const TURN_MS = 0.5;
const RETRY_MS = 1;
/** A host function never fires after a fault, so sleeping lanes are also polled this often. */
const WATCHDOG_MS = 250;

/** Gives a device's lanes their turns on the event loop. With nothing pending it has no timer at all. */
export class Scheduler {
  readonly #runnable = new Queue<Lane>();
  readonly #retrying = new Set<Lane>();
  readonly #asleep = new Set<Lane>();
  readonly #chores = new Queue<() => void>();
  #turnQueued = false;
  #retryQueued = false;
  /** Also what keeps the process alive while lanes sleep. */
  #watchdog: NodeJS.Timeout | undefined;

  schedule(lane: Lane): void {
    lane.scheduled = true;
    this.#runnable.push(lane);
    this.#queueTurn();
  }

  serviceNow(lane: Lane): void {
    if (lane.service(performance.now() + TURN_MS)) lane.wake();
  }

  /** Wakes the lane shortly. Slow calls of other threads announce no end, so a shut gate is simply tried again. */
  retry(lane: Lane): void {
    this.#retrying.add(lane);
    this.#queueRetry();
  }

  /** Runs `chore`, which must not throw, inside the driver gate: now, or as soon as that opens. */
  whenDriverFree(chore: () => void): void {
    if (this.#chores.length === 0 && tryDriver(chore)) return;
    this.#chores.push(chore);
    this.#queueRetry();
  }

  setAsleep(lane: Lane, asleep: boolean): void {
    if (asleep) {
      this.#asleep.add(lane);
      this.#watchdog ??= setInterval(() => {
        for (const sleeper of this.#asleep) sleeper.wake();
      }, WATCHDOG_MS);
    } else if (this.#watchdog && this.#asleep.delete(lane) && this.#asleep.size === 0) {
      clearInterval(this.#watchdog);
      this.#watchdog = undefined;
    }
  }

  #queueTurn(): void {
    if (this.#turnQueued) return;
    this.#turnQueued = true;
    setImmediate(this.#turn);
  }

  readonly #turn = (): void => {
    const deadline = performance.now() + TURN_MS;
    for (let count = this.#runnable.length; count > 0; count--) {
      const lane = this.#runnable.shift() as Lane;
      lane.scheduled = false;
      if (lane.service(deadline)) lane.wake();
      if (count > 1 && performance.now() > deadline) break;
    }
    this.#turnQueued = false;
    if (this.#runnable.length > 0) this.#queueTurn();
  };

  #queueRetry(): void {
    if (this.#retryQueued) return;
    this.#retryQueued = true;
    setTimeout(this.#retry, RETRY_MS);
  }

  readonly #retry = (): void => {
    this.#retryQueued = false;
    for (const lane of this.#retrying) lane.wake();
    this.#retrying.clear();
    const deadline = performance.now() + TURN_MS;
    tryDriver(() => {
      while (this.#chores.length > 0 && performance.now() < deadline) this.#chores.shift()?.();
    });
    if (this.#chores.length > 0) this.#queueRetry();
  };
}
