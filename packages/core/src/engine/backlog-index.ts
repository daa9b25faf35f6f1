import { firstIndex, Queue } from '#support';
import type { Command } from './command.js';

interface Entry {
  /** The place in the backlog from which on `needed` must have been submitted. */
  readonly from: number;
  readonly needed: Command;
}

/** Tells, without walking a backlog, how far it needs each other lane to have come. */
export class BacklogIndex {
  /** By the other lane. Both `from` and `needed` grow along each queue. */
  readonly #entries = new Map<object, Queue<Entry>>();

  /** For a command at the end of the backlog. */
  add({ sequence, dependencies }: Command): void {
    for (const needed of dependencies) {
      if (needed.submitted) continue;
      const entries = this.#entries.get(needed.lane) ?? new Queue();
      this.#entries.set(needed.lane, entries);
      if (needed.sequence > (entries.last?.needed.sequence ?? -1)) entries.push({ from: sequence, needed });
    }
  }

  /** For the command that is about to leave the backlog. */
  remove({ sequence, dependencies }: Command): void {
    if (this.#entries.size === 0) return;
    for (const { lane } of dependencies) {
      const entries = this.#entries.get(lane);
      while (entries && entries.length > 0 && entries.at(0).from <= sequence) entries.shift();
      if (entries?.length === 0) this.#entries.delete(lane);
    }
  }

  clear(): void {
    this.#entries.clear();
  }

  /** For each other lane, the last command that the backlog needs as far as `sequence`. */
  *neededUpTo(sequence: number): Generator<Command> {
    for (const entries of this.#entries.values()) {
      const count = firstIndex(entries.length, (index) => entries.at(index).from > sequence);
      if (count > 0) yield entries.at(count - 1).needed;
    }
  }
}
