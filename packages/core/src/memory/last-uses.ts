import type { Command } from '../engine/command.js';
import type { Lane } from '../engine/lane.js';

const MIN_SWEEP = 16;

/** The latest of some commands on each lane. Waiting for these is waiting for all of them. */
export class LastUses {
  /** Most often one lane is all there is. `#byLane` takes over when there are more. */
  #only: Command | undefined = undefined;
  #byLane: Map<Lane, Command> | undefined = undefined;
  #sweepAt = MIN_SWEEP;

  /** `command` must be the newest of its lane here. */
  add(command: Command): void {
    const only = this.#only;
    if (this.#byLane) {
      if (this.#byLane.set(command.lane, command).size > this.#sweepAt) this.forgetRetired();
    } else if (!only || only.lane === command.lane || only.retired) {
      this.#only = command;
    } else {
      this.#byLane = new Map<Lane, Command>().set(only.lane, only).set(command.lane, command);
      this.#only = undefined;
    }
  }

  addAll(other: LastUses): void {
    if (other.#only) this.#addIfLater(other.#only);
    else if (other.#byLane) for (const command of other.#byLane.values()) this.#addIfLater(command);
  }

  /** Makes `command` wait for these. */
  precede(command: Command): void {
    if (this.#only) command.dependOn(this.#only);
    else if (this.#byLane) for (const other of this.#byLane.values()) command.dependOn(other);
  }

  pending(): Command[] {
    const all = this.#only ? [this.#only] : [...(this.#byLane?.values() ?? [])];
    return all.filter((command) => !command.retired);
  }

  clear(): void {
    this.#only = undefined;
    this.#byLane = undefined;
  }

  /** True if nothing is left. */
  forgetRetired(): boolean {
    if (this.#only?.retired) this.#only = undefined;
    if (this.#byLane) {
      for (const command of this.#byLane.values()) if (command.retired) this.#byLane.delete(command.lane);
      this.#sweepAt = 2 * this.#byLane.size + MIN_SWEEP;
      if (this.#byLane.size === 0) this.#byLane = undefined;
    }
    return !this.#only && !this.#byLane;
  }

  #addIfLater(command: Command): void {
    const known = this.#only ?? this.#byLane?.get(command.lane);
    if (!command.retired && !(known?.lane === command.lane && known.sequence >= command.sequence))
      this.add(command);
  }
}
