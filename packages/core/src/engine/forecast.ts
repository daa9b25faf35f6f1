/** When to poll during one wait, in milliseconds from its start. */
export interface PollingPlan {
  /** Poll at first, until then. */
  until: number;
  /** Set a timer for then, and poll again from when it fires. */
  resumeAt: number;
  resumeUntil: number;
}

/** Waking from sleep takes about this long, so a shorter wait is cheaper to poll through. */
const BLIND_POLL_MS = 0.2;
/** Long enough to catch an empty kernel where a long one was expected. */
const BRIEF_POLL_MS = 0.025;
const MAX_MARGIN_MS = 1.5;
const MEMORY = 3;
const MAX_HISTORIES = 32;
export const BLIND: PollingPlan = { until: BLIND_POLL_MS, resumeAt: Infinity, resumeUntil: 0 };

/**
 * Guesses how long a stream's next wait will take from its last few for like work. When they agree, the wait sleeps until
 * just before its expected end and polls the rest. The driver's callback is set all the same, so a wrong guess
 * ends no later than plain sleeping would.
 */
export class Forecast {
  /** The latest durations, newest first, by the likeness of what was awaited. */
  readonly #histories = new Map<number, number[]>();
  #current: number[] = [];
  /** How late timers have recently fired. */
  #lateness = 0.2;

  /** Ends the wait that was last planned. */
  recordWait(milliseconds: number): void {
    const durations = this.#current;
    for (let i = MEMORY - 1; i > 0; i--) durations[i] = durations[i - 1] as number;
    durations[0] = milliseconds;
  }

  recordTimer(lateMilliseconds: number): void {
    const late = Math.min(lateMilliseconds, MAX_MARGIN_MS);
    this.#lateness += (late - this.#lateness) * (late > this.#lateness ? 0.5 : 0.1);
  }

  plan(likeness: number): PollingPlan {
    this.#current = this.#histories.get(likeness) ?? this.#newHistory(likeness);
    let shortest = Infinity;
    let longest = 0;
    for (const duration of this.#current) {
      shortest = Math.min(shortest, duration);
      longest = Math.max(longest, duration);
    }
    // A wait that ended in sleep looks longer than it was, by the time that waking took.
    const agree = longest - shortest < 0.1 * shortest + 2 * BLIND_POLL_MS;
    if (shortest < BLIND_POLL_MS || !agree) return BLIND;
    const affordable = Math.min(Math.max(shortest / 4, BLIND_POLL_MS), MAX_MARGIN_MS);
    const margin = Math.min(this.#lateness + 0.08 + shortest / 40, affordable);
    const resumeUntil = Math.min(longest, shortest + MAX_MARGIN_MS) + margin / 2;
    return { until: BRIEF_POLL_MS, resumeAt: shortest - margin, resumeUntil };
  }

  #newHistory(likeness: number): number[] {
    if (this.#histories.size === MAX_HISTORIES) this.#histories.clear();
    const durations = new Array<number>(MEMORY).fill(0);
    this.#histories.set(likeness, durations);
    return durations;
  }
}
