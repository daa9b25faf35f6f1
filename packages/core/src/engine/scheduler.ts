import { clearInterval, now, Queue, setImmediate, setInterval, setTimeout } from '#support';
import { RETRY_MS } from '../driver/gate.js';
import { endBurst } from '../driver/submission.js';

/** How long one turn may hold the event loop. */
const TURN_MS = 0.5;
/** A host function never fires after a fault, so sleeping lanes are also polled this often. */
const WATCHDOG_MS = 250;

/** A lane, as the scheduler sees it. */
export interface Runnable {
  /** Asks for a turn, unless it has already. */
  wake(): void;
  /** The turn that it asked for. */
  takeTurn(deadline: number): void;
  /** Makes what progress it can by `deadline`. */
  service(deadline: number): void;
}

/** Gives a device's lanes their turns on the event loop. With nothing pending it has no timer at all. */
export class Scheduler {
  readonly #runnable = new Queue<Runnable>();
  readonly #retrying = new Set<Runnable>();
  readonly #asleep = new Set<Runnable>();
  #turnQueued = false;
  /** Also what keeps the process alive while lanes sleep. */
  #watchdog: NodeJS.Timeout | undefined;

  schedule(lane: Runnable): void {
    this.#runnable.push(lane);
    this.#queueTurn();
  }

  /** Whether no other lane is waiting for a turn. */
  isAlone(lane: Runnable): boolean {
    return this.#runnable.length === 1 && this.#runnable.at(0) === lane;
  }

  serviceNow(lane: Runnable): void {
    lane.service(now() + TURN_MS);
  }

  /** Wakes the lane shortly, for when nothing will announce the end of what it waits for. */
  retry(lane: Runnable): void {
    if (this.#retrying.size === 0) setTimeout(this.#retry, RETRY_MS);
    this.#retrying.add(lane);
  }

  setAsleep(lane: Runnable, asleep: boolean): void {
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
    endBurst();
    const deadline = now() + TURN_MS;
    for (let count = this.#runnable.length; count > 0; count--) {
      this.#runnable.shift()?.takeTurn(deadline);
      if (count > 1 && now() > deadline) break;
    }
    this.#turnQueued = false;
    if (this.#runnable.length > 0) this.#queueTurn();
  };

  readonly #retry = (): void => {
    for (const lane of this.#retrying) lane.wake();
    this.#retrying.clear();
  };
}
