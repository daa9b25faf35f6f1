import type { Region } from '../memory/allocation.js';
import type { Failure } from './failures.js';
import type { Lane } from './lane.js';
import { NOTHING, type Operation } from './operation.js';
import type { Holdable } from './resource.js';

/** Room for a launch's program and buffers, since growing an array costs a tenth of a launch. */
const USUAL_HOLDS = 6;

/**
 * One entry of a stream. It is *backlogged* until its operation has been handed over, then *submitted*, and
 * *retires*, in its stream's order, when nothing of it is left running. A skipped command goes through the
 * same states, so whatever is ordered after it stays ordered after everything before it.
 */
export class Command {
  readonly lane: Lane;
  operation: Operation;
  /** Its position in the lane, from 0. */
  readonly sequence: number;
  started = false;
  submitted = false;
  retired = false;
  /** The mark after its latest step. */
  ticket = 0;
  /** Steps on the device, and tasks on the host, that have not ended. */
  parts = 0;
  failure: Failure | undefined = undefined;
  /** Commands of other lanes that must end first. */
  dependencies: Command[] | undefined = undefined;
  /** Commands that came to depend on this one while it was backlogged. */
  dependents: Command[] | undefined = undefined;
  listeners: (() => void)[] | undefined = undefined;
  #holds: Holdable[] | undefined = undefined;
  #holdCount = 0;

  constructor(lane: Lane, operation: Operation) {
    this.lane = lane;
    this.operation = operation;
    this.sequence = lane.nextSequence;
  }

  /** Keeps `resource` until this command retires. */
  hold(resource: Holdable): void {
    resource.retain();
    this.#holds ??= new Array(USUAL_HOLDS);
    this.#holds[this.#holdCount++] = resource;
  }

  /** Holds the region's memory, and orders this command after those that conflict with it. */
  touch(region: Region, writes: boolean): void {
    const { allocation, offset, byteLength } = region;
    this.hold(allocation);
    if (byteLength > 0) allocation.hazards.access(this, offset, offset + byteLength, writes);
  }

  dependOn(other: Command): void {
    if (other.retired || other.lane === this.lane) return;
    this.dependencies ??= [];
    const previous = this.dependencies.at(-1);
    if (previous?.lane === other.lane) {
      if (previous.sequence >= other.sequence && !previous.failure) return;
      if (previous.sequence < other.sequence) this.dependencies.pop();
    }
    this.dependencies.push(other);
    if (other.submitted) return;
    other.dependents ??= [];
    other.dependents.push(this);
  }

  /** Calls `listener` as this pending command retires. It must not run the user's code. */
  listen(listener: () => void): void {
    if (this.listeners) this.listeners.push(listener);
    else this.listeners = [listener];
  }

  unlisten(listener: () => void): void {
    const rest = this.listeners?.filter((other) => other !== listener);
    this.listeners = rest?.length ? rest : undefined;
  }

  /** Keeps this command from retiring until `task` ends, and fails it if that rejects. */
  include(task: Promise<void>): void {
    const { lane } = this;
    const end = () => {
      this.parts--;
      lane.wake();
    };
    this.parts++;
    task.then(end, (error) => {
      lane.context.failures.fail(this, error);
      end();
    });
  }

  markSubmitted(): void {
    this.submitted = true;
    this.dependencies = undefined;
    if (!this.dependents) return;
    for (const dependent of this.dependents) dependent.lane.wake();
    this.dependents = undefined;
  }

  retire(): void {
    this.retired = true;
    this.operation.end?.(this);
    this.operation = NOTHING;
    const holds = this.#holds;
    if (holds) for (let i = 0; i < this.#holdCount; i++) (holds[i] as Holdable).release();
    this.#holds = undefined;
    this.#holdCount = 0;
    this.notify();
  }

  notify(): void {
    const { listeners } = this;
    if (!listeners) return;
    this.listeners = undefined;
    for (const listener of listeners) listener();
  }
}
