/** When to poll during one wait, in milliseconds from its start. */
export interface PollingPlan {
  /** Poll at first, until then. */
  until: number;
  /** Set a timer for then, and poll again from when it fires. */
  resumeAt: number;
  resumeUntil: number;
  /** Whether the timer is enough, with no callback of the driver's in case the work ends sooner. */
  trusted: boolean;
}

/** Waking from sleep takes about this long, so a shorter wait is cheaper to poll through. */
const BLIND_POLL_MS = 0.2;
/** Long enough to catch an empty kernel where a long one was expected. */
const BRIEF_POLL_MS = 0.025;
const MAX_MARGIN_MS = 1.5;
const MEMORY = 3;
const MAX_HISTORIES = 32;
/** A callback costs a tenth of a core for waits of 2 ms. Without one, a wrong guess may end a wait this much late. */
const MAX_TRUSTED_MS = 4;
/** Each guess that proves right earns 1, and each that may have been too long costs more. */
const CREDIT = { needed: 6, most: 14, lost: 3 };
export const BLIND: PollingPlan = {
  until: BLIND_POLL_MS,
  resumeAt: Infinity,
  resumeUntil: 0,
  trusted: false,
};

interface History {
  /** Newest first. */
  readonly durations: number[];
  credit: number;
}

const newHistory = (): History => ({ durations: new Array<number>(MEMORY).fill(0), credit: 0 });

/**
 * Guesses how long a stream's next wait will take from its last few for like work. When they agree, the wait sleeps
 * until just before its expected end and polls the rest. The driver's callback is set all the same, so that a wrong
 * guess ends no later than plain sleeping would, except for short waits that have been guessed right many times.
 */
export class Forecast {
  /** By the likeness of what was awaited. */
  readonly #histories = new Map<number, History>();
  #current = newHistory();
  /** How late timers have recently fired. */
  #lateness = 0.2;

  /** Ends the wait that was last planned. `seenWhenDue` tells that it was still pending when polling resumed. */
  recordWait(milliseconds: number, seenWhenDue: boolean): void {
    const history = this.#current;
    const { durations, credit } = history;
    for (let i = MEMORY - 1; i > 0; i--) durations[i] = durations[i - 1] as number;
    durations[0] = milliseconds;
    history.credit = seenWhenDue ? Math.min(credit + 1, CREDIT.most) : Math.max(credit - CREDIT.lost, 0);
  }

  recordTimer(lateMilliseconds: number): void {
    const late = Math.min(lateMilliseconds, MAX_MARGIN_MS);
    this.#lateness += (late - this.#lateness) * (late > this.#lateness ? 0.3 : 0.1);
  }

  /** A wait that may end within `pollMs` is polled through. */
  plan(likeness: number, pollMs = BLIND_POLL_MS): PollingPlan {
    this.#current = this.#historyOf(likeness);
    let shortest = Infinity;
    let longest = 0;
    for (const duration of this.#current.durations) {
      shortest = Math.min(shortest, duration);
      longest = Math.max(longest, duration);
    }
    // A wait that ended in sleep looks longer than it was, by the time that waking took.
    const agree = longest - shortest < 0.1 * shortest + 2 * BLIND_POLL_MS;
    if (shortest < pollMs || !agree) return pollMs === BLIND_POLL_MS ? BLIND : { ...BLIND, until: pollMs };
    const affordable = Math.min(Math.max(shortest / 4, BLIND_POLL_MS), MAX_MARGIN_MS);
    const margin = Math.min(this.#lateness + 0.03 + shortest / 200, affordable);
    const resumeUntil = Math.min(longest, shortest + MAX_MARGIN_MS) + margin / 2;
    const trusted = shortest <= MAX_TRUSTED_MS && this.#current.credit >= CREDIT.needed;
    return { until: trusted ? 0 : BRIEF_POLL_MS, resumeAt: shortest - margin, resumeUntil, trusted };
  }

  #historyOf(likeness: number): History {
    const known = this.#histories.get(likeness);
    if (known) return known;
    if (this.#histories.size === MAX_HISTORIES) this.#histories.clear();
    const history = newHistory();
    this.#histories.set(likeness, history);
    return history;
  }
}
