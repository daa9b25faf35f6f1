import { type GpuError, now, Queue, soon } from '#support';
import { encoder } from '../driver/encoder.js';
import type { Route } from '../driver/submission.js';
import { BacklogIndex } from './backlog-index.js';
import type { Command } from './command.js';
import type { Failures } from './failures.js';
import type { DeviceOperation, HostOperation, Step } from './operation.js';
import type { Runnable } from './scheduler.js';
import type { Services } from './services.js';
import { Track, type TrackSource } from './track.js';
import { Watcher } from './watcher.js';

/** While commands come faster than the event loop turns, every so many submit a few of the backlog. */
const CATCH_UP_EVERY = 8;
const CATCH_UP_STEPS = 32;
/** A timed event takes an entry of the driver's queue, and a traced command has two. */
const TIMING_LOAD = 2;

/**
 * The in-order queue behind a stream. A command is handed over at once when that cannot block, and otherwise waits
 * here, in the backlog. Nothing is ever held back on the device, so the device cannot deadlock.
 */
export class Lane implements Runnable {
  readonly services: Services;
  readonly failures: Failures;
  readonly track: Track;
  /** Told of each command that will not do all of its work, as soon as that is known. */
  onSkipped: ((command: Command, error: unknown) => void) | undefined = undefined;
  /** Every command that has not retired. The first `#submitted` have been handed over; the rest are the backlog. */
  readonly #commands = new Queue<Command>();
  #submitted = 0;
  #nextSequence = 0;
  #state: 'open' | 'closed' | 'drained' = 'open';
  #scheduled = false;
  #pumping = false;
  #eagerWaits = 0;
  readonly #index = new BacklogIndex();
  readonly #drainListeners = new Set<() => void>();
  readonly #flushes = new Queue<{ command: Command; resolve: () => void }>();
  readonly #watcher: Watcher;
  readonly #wake = () => this.wake();

  constructor(services: Services, failures: Failures, source: TrackSource) {
    this.services = services;
    this.failures = failures;
    this.track = new Track(services, source);
    this.#watcher = new Watcher(services, this.track, this);
  }

  get closed(): boolean {
    return this.#state !== 'open';
  }

  /** How many commands have not retired. */
  get pending(): number {
    return this.#commands.length;
  }

  get backlog(): number {
    return this.#commands.length - this.#submitted;
  }

  get nextSequence(): number {
    return this.#nextSequence;
  }

  get last(): Command | undefined {
    return this.#commands.last;
  }

  /** The first command of the backlog, which must not be empty. */
  get head(): Command {
    return this.#commands.at(this.#submitted);
  }

  /** The pending command `index` places from the oldest. */
  at(index: number): Command {
    return this.#commands.at(index);
  }

  /** A pending command of this lane, and those behind it. */
  *from(first: Command): Generator<Command> {
    const commands = this.#commands;
    for (let i = first.sequence - commands.at(0).sequence; i < commands.length; i++) yield commands.at(i);
  }

  /** For each other lane, the last command that has to be submitted before the backlogged `command` can be. */
  neededBy(command: Command): Iterable<Command> {
    return this.#index.neededUpTo(command.sequence);
  }

  /** Queues the command last made for this lane. It is skipped if there is a `cause`, or one of `waitFor` has failed. */
  enqueue(command: Command, waitFor?: readonly Command[], cause?: { readonly error: unknown }): void {
    this.#commands.push(command);
    this.#nextSequence++;
    if (cause) this.failures.fail(command, cause.error);
    if (waitFor) {
      for (const other of waitFor) {
        command.dependOn(other);
        if (other.failure) this.failures.fail(command, other.failure.error);
      }
    }
    if (command.dependencies.length > 0) this.#index.add(command);
    if (this.backlog === 1) this.#pump(Infinity, false);
    else if (this.#nextSequence % CATCH_UP_EVERY === 0) this.#catchUp();
    this.wake();
  }

  wake(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    this.services.scheduler.schedule(this);
  }

  takeTurn(deadline: number): void {
    this.#scheduled = false;
    this.service(deadline);
  }

  service(deadline: number): void {
    this.refresh(deadline);
    if (this.#watcher.review(this.#eagerWaits > 0, this.backlog > 0)) this.wake();
  }

  /** Retires what has ended and submits what can go, if only one step when `deadline` has passed. */
  refresh(deadline = 0): void {
    this.#reap();
    if (this.backlog > 0) this.#pump(deadline, false);
  }

  /** Counts the start (1) or the end (-1) of a wait that is worth polling for. */
  countEagerWait(change: 1 | -1): void {
    this.#eagerWaits += change;
    if (change < 0) return;
    this.wake();
    if (this.#eagerWaits === 1 && this.services.policy.wait !== 'sleep') soon(this.#pollBriefly);
  }

  /** Resolves when `command`, which is the last of the backlog, has been submitted or cancelled. */
  flushed(command: Command): Promise<void> {
    return new Promise((resolve) => {
      this.#flushes.push({ command, resolve });
      this.#resolveFlushes();
    });
  }

  /** Calls `listener` once this lane is closed and empty, unless the returned function is called first. */
  onDrained(listener: () => void): () => void {
    this.#drainListeners.add(listener);
    return () => this.#drainListeners.delete(listener);
  }

  close(): void {
    if (this.closed) return;
    this.#state = 'closed';
    this.#retire();
  }

  /** Fails the backlog, and stops waiting for a callback that is running. */
  cancelBacklog(error: unknown): void {
    if (this.backlog === 0) return;
    this.failures.spread(this.head, error);
    for (const command of this.from(this.head)) command.cancel();
    this.#resolveFlushes();
    this.wake();
  }

  /** Ends every command with the device's fault. */
  abandon(error: GpuError): void {
    const failure = { error, lane: this, sequence: 0 };
    this.track.abandon();
    this.#index.clear();
    for (let i = 0; i < this.pending; i++) this.at(i).abandon(failure);
    this.#submitted = this.pending;
    this.#resolveFlushes();
    this.#retire();
    this.wake();
  }

  readonly #pollBriefly = (): void => {
    if (this.backlog === 0 && this.#watcher.pollBriefly()) this.#retire();
  };

  #reap(): void {
    if (!this.track.poll()) this.services.scheduler.retry(this);
    this.#retire();
  }

  /** Without this, one full queue would leave the device idle for the rest of a long loop of launches. */
  #catchUp(): void {
    this.#pump(Infinity, true);
  }

  #pump(deadline: number, briefly: boolean): void {
    if (this.#pumping) return; // An `external` function has called back into its own stream.
    this.#pumping = true;
    for (let steps = 0; this.backlog > 0; steps++) {
      const { head } = this;
      const { quick } = head.operation as DeviceOperation;
      if (briefly && (steps === CATCH_UP_STEPS || !quick)) break;
      if (!this.#advance(head)) break;
      const looksAtClock = deadline !== Infinity && (!quick || steps % CATCH_UP_EVERY === 0);
      if (looksAtClock && now() > deadline) {
        this.wake();
        break;
      }
    }
    this.#pumping = false;
  }

  /** Takes the backlog's first command a step further. False if it has to wait. */
  #advance(command: Command): boolean {
    const { operation, state, failure } = command;
    if (this.track.detoured) return false;
    const isOver = state === 'issued' || (failure !== undefined && !operation.essential);
    if (!isOver && !operation.run) return this.#step(command, operation);
    if ((failure || operation.run) && !this.#isClear(command)) return false;
    if (!isOver) return this.#run(command, operation as HostOperation);
    this.#submit(command);
    this.#retire();
    return true;
  }

  #step(command: Command, operation: DeviceOperation): boolean {
    const { track } = this;
    const waits = command.state === 'queued' ? command.dependencies.length : 0;
    if (waits > 0 && command.dependencies.some((other) => !other.submitted)) return false;
    if (!track.ready) {
      if (!command.busy) this.#awaitTrack(command);
      return false;
    }
    const load = (operation.load || 1) + waits + (command.timing ? TIMING_LOAD : 0);
    const entries = load * this.services.connection.traits.entriesPerCommand;
    const direct = operation.direct === true;
    const { failure } = command;
    let route = track.admit(entries, direct);
    if (route === 'full') {
      this.#reap();
      if (command.failure !== failure) return true;
      route = track.admit(entries, direct);
    }
    if (route === 'later') this.services.scheduler.retry(this);
    return route !== 'full' && route !== 'later' && this.#issue(command, operation, route, entries);
  }

  #awaitTrack(command: Command): void {
    command.include(
      this.track.prepare().catch((error) => {
        command.finishIssuing(); // Without a stream not even an essential operation can run.
        throw error;
      }),
    );
  }

  #issue(command: Command, operation: DeviceOperation, route: Route, entries: number): boolean {
    const { track } = this;
    let step: Step;
    try {
      step = this.#encode(command, operation);
    } catch (error) {
      // Part of the work may be with the driver, and its memory must stay until that has ended. So it gets a mark.
      encoder.take();
      this.#refuse(command, error);
      step = 'done';
    }
    if (step === 'wait' || command.retired) {
      track.withdraw(route);
      return false;
    }
    const refused = command.state === 'issued';
    try {
      track.commit(route, command, entries);
    } catch (error) {
      this.#refuse(command, error);
      return true;
    }
    if (step === 'more') return true;
    if (refused || route === 'detour') command.finishIssuing();
    else this.#submit(command);
    return true;
  }

  #encode(command: Command, operation: DeviceOperation): Step {
    const { timing } = command;
    if (command.state === 'queued') {
      for (const other of command.dependencies) this.track.encodeWait(command, other);
      if (timing) encoder.recordEvent(timing.start.id);
    }
    const step = operation.issue(encoder, command);
    if (timing && step === 'done' && !command.retired) encoder.recordEvent(timing.end.id);
    return step;
  }

  #refuse(command: Command, error: unknown): void {
    this.services.connection.notice(error);
    if (command.retired) return;
    this.failures.fail(command, error);
    command.finishIssuing();
  }

  /** Whether everything that `command` comes after has ended. If not, the lane is woken when it may have. */
  #isClear(command: Command): boolean {
    if (this.#submitted > 0 || command.busy) return false;
    const blocker = command.dependencies.find((other) => !other.retired);
    if (!blocker) return true;
    if (!blocker.hasListeners) blocker.lane.wake(); // Its lane may have planned to sleep past it.
    blocker.listen(this.#wake);
    return false;
  }

  #run(command: Command, operation: HostOperation): false {
    const call = async () => {
      await undefined; // The user's function never runs inside a call to the library.
      if (!command.cancelled || operation.essential)
        await command.perform((scope) => operation.run(scope, command));
    };
    command.finishIssuing();
    command.include(call());
    return false;
  }

  #submit(command: Command): void {
    this.#submitted++;
    this.#index.remove(command);
    command.submit();
    if (this.#flushes.length > 0) this.#resolveFlushes();
  }

  #resolveFlushes(): void {
    while (this.#flushes.length > 0) {
      const { command, resolve } = this.#flushes.at(0);
      if (!command.submitted && !command.cancelled) return;
      this.#flushes.shift();
      resolve();
    }
  }

  #retire(): void {
    const commands = this.#commands;
    while (this.#submitted > 0 && !commands.at(0).busy) {
      this.#submitted--;
      commands.shift()?.retire();
    }
    if (this.#state !== 'closed' || commands.length > 0) return;
    this.#state = 'drained';
    this.track.release();
    for (const listener of this.#drainListeners) listener();
  }
}
