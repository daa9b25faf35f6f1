import type { Command } from '../engine/command.js';
import type { Lane } from '../engine/lane.js';

const MIN_SWEEP = 16;

/** The latest of some commands on each lane. Waiting for these is waiting for all of them. */
export class LastUses {
  #latest: Command | undefined = undefined;
  /** Only where several lanes have pending commands. */
  #others: Map<Lane, Command> | undefined = undefined;
  #sweepAt = MIN_SWEEP;

  /** `command` must be the newest of its lane here. */
  add(command: Command): void {
    const previous = this.#latest;
    this.#latest = command;
    if (!previous || previous.lane === command.lane || previous.retired) return;
    this.#others ??= new Map();
    this.#others.delete(command.lane);
    if (this.#others.set(previous.lane, previous).size > this.#sweepAt) this.forgetRetired();
  }

  /** Makes `command` wait for these. */
  precede(command: Command): void {
    if (this.#latest) command.dependOn(this.#latest);
    if (this.#others) for (const other of this.#others.values()) command.dependOn(other);
  }

  *pending(): Generator<Command> {
    for (const command of [this.#latest, ...(this.#others?.values() ?? [])])
      if (command && !command.retired) yield command;
  }

  copyFrom(other: LastUses): void {
    this.#latest = other.#latest;
    this.#others = other.#others && new Map(other.#others);
  }

  clear(): void {
    this.#latest = undefined;
    this.#others = undefined;
  }

  /** True if nothing is left. */
  forgetRetired(): boolean {
    if (this.#latest?.retired) this.#latest = undefined;
    if (this.#others) {
      for (const [lane, command] of this.#others) if (command.retired) this.#others.delete(lane);
      this.#sweepAt = 2 * this.#others.size + MIN_SWEEP;
      if (this.#others.size === 0) this.#others = undefined;
    }
    return !this.#latest && !this.#others;
  }
}
