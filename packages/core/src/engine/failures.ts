import type { UnreportedErrors } from '../driver/unreported.js';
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

/** Spreads host-side failures to what is queued behind them, and remembers those that a lane has yet to report. */
export class Failures {
  readonly #unreported: UnreportedErrors;
  readonly #unseen = new Set<Failure>();

  constructor(unreported: UnreportedErrors) {
    this.#unreported = unreported;
  }

  /** Fails `origin`. If it is still in the backlog, so does everything behind it or waiting for it. */
  fail(origin: Command, error: unknown): void {
    if (origin.failure) return;
    if (origin.submitted) origin.fail(this.#record(origin, error));
    else this.spread(origin, error);
  }

  /**
   * Fails `origin`, everything behind it, and what waits for any of those in other backlogs. A command that waits
   * for them and has left its backlog is in the ring, where the submission thread skips it and says so.
   *
   * It goes on past a command that had already failed, since hazards keep only the latest use of some bytes, and so
   * that command may be the only link to later ones.
   */
  spread(origin: Command, error: unknown): void {
    const struck = [origin];
    const struckFrom = new Map<Lane, number>();
    for (const first of struck) {
      const { lane, sequence } = first;
      const end = struckFrom.get(lane) ?? Infinity;
      if (sequence >= end) continue;
      struckFrom.set(lane, sequence);
      let failure: Failure | undefined;
      for (const command of lane.from(first)) {
        if (command.sequence === end) break;
        if (!command.failure) {
          failure ??= this.#record(command, error);
          command.fail(failure);
          lane.onSkipped?.(command, error);
        }
        for (const dependent of command.dependents) if (!dependent.submitted) struck.push(dependent);
      }
      lane.wake();
    }
  }

  /** Returns the failure's error, which its lane need no longer report for the commands up to there. */
  see(failure: Failure): unknown {
    const { error, lane, sequence } = failure;
    if (this.#unseen.delete(failure)) {
      for (const earlier of this.#unseen)
        if (earlier.error === error && earlier.lane === lane && earlier.sequence < sequence)
          this.#unseen.delete(earlier);
    }
    return this.#unreported.report(error);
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
    this.#unreported.add(error);
    return failure;
  }
}
