import type { NativeEvent } from '../driver/native-event.js';
import type { Holdable } from '../driver/resource.js';
import type { Failure } from './failures.js';
import type { Lane } from './lane.js';
import { NOTHING, type Operation } from './operation.js';
import { Scope } from './scope.js';

/**
 * The life of a command. In the first three states it is in its lane's backlog.
 *
 * - `queued`: nothing of it has begun.
 * - `started`: some of its steps have been handed over, and more are to come.
 * - `issued`: no more will be, but its callback is running, or its last step is on a detour, or that was refused.
 * - `submitted`: all of it has been handed over, so the next command may follow.
 * - `retired`: nothing of it is left running, and it has let go of its resources.
 *
 * A failed command passes through them too, with nothing done, so whatever is ordered after it stays ordered after
 * everything before it.
 */
export type CommandState = 'queued' | 'started' | 'issued' | 'submitted' | 'retired';

/** The events on either side of a traced command. */
export interface Timing {
  readonly start: NativeEvent;
  readonly end: NativeEvent;
  /** Called as the command retires. */
  finish(succeeded: boolean): void;
}

/** Room for a launch's program and buffers, since growing an array costs a tenth of a launch. */
const USUAL_HOLDS = 6;
const NONE: readonly Command[] = [];

/** One entry of a stream. Only its own methods change its state. */
export class Command {
  readonly lane: Lane;
  /** Its position in the lane, from 0. */
  readonly sequence: number;
  readonly timing: Timing | undefined;
  #operation: Operation;
  #state: CommandState = 'queued';
  #ticket = 0;
  #steps = 0;
  #tasks = 0;
  #failure: Failure | undefined = undefined;
  #cancelled = false;
  #scope: Scope | undefined = undefined;
  #dependencies: Command[] | undefined = undefined;
  #dependents: Command[] | undefined = undefined;
  #listeners: Set<() => void> | undefined = undefined;
  #holds: Holdable[] | undefined = undefined;
  #holdCount = 0;

  constructor(lane: Lane, operation: Operation, timing: Timing | undefined) {
    this.lane = lane;
    this.sequence = lane.nextSequence;
    this.timing = timing;
    this.#operation = operation;
  }

  get operation(): Operation {
    return this.#operation;
  }

  get state(): CommandState {
    return this.#state;
  }

  /** Whether it has left the backlog. */
  get submitted(): boolean {
    return this.#state === 'submitted' || this.#state === 'retired';
  }

  get retired(): boolean {
    return this.#state === 'retired';
  }

  /** Whether a wait for it is over. A cancelled command's waits end at once, rather than in the lane's order. */
  get ended(): boolean {
    return this.#state === 'retired' || this.#cancelled;
  }

  get cancelled(): boolean {
    return this.#cancelled;
  }

  /** Whether a step of it is on the device, or a task of it on the host. */
  get busy(): boolean {
    return this.#steps > 0 || this.#tasks > 0;
  }

  /** The mark after its latest step, or 0. */
  get ticket(): number {
    return this.#ticket;
  }

  get failure(): Failure | undefined {
    return this.#failure;
  }

  /** While it runs the user's code, which may wait for other things. */
  get scope(): Scope | undefined {
    return this.#scope;
  }

  /** While it is in the backlog: the commands of other lanes that must end first. */
  get dependencies(): readonly Command[] {
    return this.#dependencies ?? NONE;
  }

  get dependents(): readonly Command[] {
    return this.#dependents ?? NONE;
  }

  get hasListeners(): boolean {
    return this.#listeners !== undefined;
  }

  /** Keeps `resource` until this command retires. */
  hold(resource: Holdable): void {
    resource.retain();
    this.#holds ??= new Array(USUAL_HOLDS);
    this.#holds[this.#holdCount++] = resource;
  }

  /** Only before it is enqueued. */
  replaceOperation(operation: Operation): void {
    this.#operation = operation;
  }

  dependOn(other: Command): void {
    if (other.lane === this.lane || other.retired) return;
    this.#dependencies ??= [];
    const previous = this.#dependencies.at(-1);
    if (previous?.lane === other.lane) {
      if (previous === other || (previous.sequence > other.sequence && !previous.#failure)) return;
      if (previous.sequence < other.sequence) this.#dependencies.pop();
    }
    this.#dependencies.push(other);
    other.#dependents ??= [];
    other.#dependents.push(this);
  }

  /** Calls `listener` as this pending command ends. It must not run the user's code. */
  listen(listener: () => void): void {
    this.#listeners ??= new Set();
    this.#listeners.add(listener);
  }

  unlisten(listener: () => void): void {
    if (this.#listeners?.delete(listener) && this.#listeners.size === 0) this.#listeners = undefined;
  }

  /** Keeps this command from retiring until `task` ends, and fails it if that rejects. */
  include(task: Promise<unknown>): void {
    const end = () => {
      if (this.#tasks > 0) this.#tasks--;
      this.lane.wake();
    };
    this.#tasks++;
    task.then(end, (error) => {
      this.lane.failures.fail(this, error);
      end();
    });
  }

  /** Runs user's code that holds up this command's lane, in a scope that lasts until its promise, if any, settles. */
  async perform(call: (scope: Scope) => Promise<unknown> | undefined): Promise<void> {
    const scope = new Scope('callback');
    this.#scope = scope;
    try {
      const result = call(scope);
      if (result !== undefined) await result;
    } finally {
      scope.end();
      this.#scope = undefined;
    }
  }

  /** A step has been handed over, and will end at `ticket`. */
  addStep(ticket: number): void {
    this.#state = 'started';
    this.#ticket = ticket;
    this.#steps++;
  }

  /** The device has finished the oldest step. */
  endStep(): void {
    this.#steps--;
    if (!this.#operation.run) this.#operation.stepEnded?.(this);
  }

  /** No further step will follow. */
  finishIssuing(): void {
    if (!this.submitted) this.#state = 'issued';
  }

  submit(): void {
    this.#state = 'submitted';
    this.#dependencies = undefined;
    if (this.#dependents) for (const dependent of this.#dependents) dependent.lane.wake();
  }

  retire(): void {
    this.#state = 'retired';
    this.#operation.end?.(this);
    this.timing?.finish(this.#failure === undefined);
    this.#operation = NOTHING;
    this.#dependents = undefined;
    const holds = this.#holds;
    if (holds) for (let i = 0; i < this.#holdCount; i++) (holds[i] as Holdable).release();
    this.#holds = undefined;
    this.#holdCount = 0;
    this.#notify();
  }

  /** Gives it an error, unless it has one. What has not been handed over is then skipped. */
  fail(failure: Failure): void {
    this.#failure ??= failure;
  }

  /** Ends the waits for this failed command now, and stops waiting for its callback. */
  cancel(): void {
    this.#cancelled = true;
    if (this.#operation.run && this.#state === 'issued') this.#tasks = 0;
    this.#notify();
  }

  /** The device is lost, so nothing of this command will ever end by itself. */
  abandon(failure: Failure): void {
    this.fail(failure);
    this.#cancelled = true;
    this.#steps = 0;
    this.#tasks = 0;
    this.submit();
  }

  #notify(): void {
    const listeners = this.#listeners;
    if (!listeners) return;
    this.#listeners = undefined;
    for (const listener of listeners) listener();
  }
}
