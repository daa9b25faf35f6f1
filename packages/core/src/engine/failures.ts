import type { Command } from './command.js';
import type { Lane } from './lane.js';

/** An error, as it struck one lane. The commands that it made that lane skip share it. */
export interface Failure {
  readonly error: unknown;
  readonly lane: Lane;
  readonly sequence: number;
}

/** A program that never synchronizes must not pile up errors for ever. */
const MAX_UNSEEN = 1024;

/** Spreads host-side failures to what is queued behind them, and remembers those that nobody has seen. */
export class Failures {
  readonly #unseen = new Set<Failure>();

  /** Fails `origin`. If it is still in the backlog, so does everything behind it or waiting for it. */
  fail(origin: Command, error: unknown): void {
    if (!origin.submitted) this.spread(origin, error);
    else if (!origin.failure) origin.fail(this.#record(origin, error));
  }

  /**
   * Fails `origin`, everything behind it, and what waits for any of those in other backlogs. A command that waits
   * for them and has left its backlog is in the ring, where the submission thread skips it and says so.
   */
  spread(origin: Command, error: unknown): void {
    const struck = [origin];
    for (const first of struck) {
      if (first.failure && !first.submitted) continue;
      const failure = this.#record(first, error);
      for (const command of first.lane.from(first)) {
        if (command.failure && command.failure.error === error) break;
        command.fail(failure);
        for (const dependent of command.dependents) if (!dependent.submitted) struck.push(dependent);
      }
      first.lane.wake();
    }
  }

  /** Returns the failure's error, which no `synchronize` need report any more. */
  see(failure: Failure): unknown {
    this.#unseen.delete(failure);
    return failure.error;
  }

  /** Forgets the unseen failures that match, and throws the first. */
  report(matches: (failure: Failure) => boolean): void {
    if (this.#unseen.size === 0) return;
    const errors = [...this.#unseen].filter(matches).map((failure) => this.see(failure));
    if (errors.length > 0) throw errors[0];
  }

  #record({ lane, sequence }: Command, error: unknown): Failure {
    const failure = { error, lane, sequence };
    if (this.#unseen.size >= MAX_UNSEEN) this.#unseen.delete(this.#unseen.values().next().value as Failure);
    this.#unseen.add(failure);
    return failure;
  }
}
