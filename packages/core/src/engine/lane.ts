import { type GpuError, isGpuError, Queue } from '#support';
import { enterGate, leaveGate } from '../driver.js';
import { endScope } from '../scope.js';
import type { Command } from './command.js';
import type { Context } from './context.js';
import type { DeviceOperation, HostOperation } from './operation.js';
import type { StreamKind } from './stream-supply.js';
import { Track } from './track.js';
import { Watcher } from './watcher.js';

/** While commands come faster than the event loop turns, every so many submit a few of the backlog. */
const CATCH_UP_EVERY = 8;
const CATCH_UP_STEPS = 32;

/**
 * The in-order queue behind a stream. A command goes straight to the driver when that cannot block, and
 * otherwise waits here, in the backlog. Nothing is ever held back on the device, so the device cannot deadlock.
 */
export class Lane {
  readonly context: Context;
  readonly track: Track;
  /** Every command that has not retired. The first `#submitted` are with the driver; the rest are the backlog. */
  readonly commands = new Queue<Command>();
  nextSequence = 0;
  closed = false;
  /** Whether the scheduler will call `service`. */
  scheduled = false;
  /** The waits on this lane that are worth polling for. */
  eagerWaits = 0;
  stagedBytes = 0;
  /** What to call once the lane is closed and empty. */
  readonly onDrained = new Set<() => void>();
  #submitted = 0;
  #pumping = false;
  #blockedOn: Command | undefined;
  readonly #flushes = new Queue<{ command: Command; resolve: () => void }>();
  readonly #watcher = new Watcher(this);

  constructor(context: Context, source: StreamKind | number) {
    this.context = context;
    this.track = new Track(context, source);
    context.lanes.add(this);
  }

  get backlog(): number {
    return this.commands.length - this.#submitted;
  }

  /** A pending command of this lane, and those behind it. */
  *from(first: Command): Generator<Command> {
    const { commands } = this;
    for (let i = first.sequence - commands.at(0).sequence; i < commands.length; i++) yield commands.at(i);
  }

  /** Queues the command last made for this lane. It is skipped if one of `waitFor` has failed. */
  enqueue(command: Command, waitFor?: readonly Command[]): void {
    this.commands.push(command);
    this.nextSequence++;
    if (waitFor) {
      for (const other of waitFor) {
        command.dependOn(other);
        if (other.failure) this.context.failures.fail(command, other.failure.error);
      }
    }
    if (this.backlog === 1) this.#pump(Infinity);
    else if (this.nextSequence % CATCH_UP_EVERY === 0) this.#catchUp();
    this.wake();
  }

  wake(): void {
    if (!this.scheduled) this.context.scheduler.schedule(this);
  }

  /** Makes what progress it can by `deadline`. True if it wants the next turn of the event loop too. */
  service(deadline: number): boolean {
    this.refresh(deadline);
    return this.#watcher.review();
  }

  /** Retires what has ended and submits what can go, if only one step when `deadline` has passed. */
  refresh(deadline = 0): void {
    this.reap();
    if (this.backlog > 0) this.#pump(deadline);
  }

  reap(): void {
    try {
      this.track.poll();
    } catch (error) {
      this.context.lose(error);
    }
    this.#retire();
  }

  /** Resolves when `command`, which is backlogged, has been submitted. */
  flushed(command: Command): Promise<void> {
    return new Promise((resolve) => this.#flushes.push({ command, resolve }));
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    if (this.commands.length === 0) this.#dispose();
  }

  /** Fails the backlog, and stops waiting for a callback that is running. */
  cancelBacklog(error: unknown): void {
    if (this.backlog === 0) return;
    for (const command of this.from(this.commands.at(this.#submitted))) {
      this.context.failures.fail(command, error);
      if (command.failure) command.failure.final = true;
      if (command.operation.run && command.started) command.parts = 0;
      command.notify();
    }
    this.wake();
  }

  /** Ends every command with the device's fault. */
  abandon(error: GpuError): void {
    const failure = { error, lane: this, sequence: 0, final: true };
    this.track.forget();
    for (let i = 0; i < this.commands.length; i++) {
      const command = this.commands.at(i);
      command.failure ??= failure;
      command.parts = 0;
      command.markSubmitted();
    }
    this.#submitted = this.commands.length;
    this.#resolveFlushes();
    this.#retire();
    this.wake();
  }

  #pump(deadline: number): void {
    if (this.#pumping) return; // An `external` function has called back into its own stream.
    this.#pumping = true;
    while (this.backlog > 0 && this.#advance(this.commands.at(this.#submitted))) {
      if (deadline !== Infinity && performance.now() > deadline) {
        this.wake();
        break;
      }
    }
    this.#pumping = false;
  }

  /** Without this, one full queue would leave the device idle for the rest of a long loop of launches. */
  #catchUp(): void {
    if (this.#pumping) return;
    this.#pumping = true;
    for (let steps = 0; steps < CATCH_UP_STEPS && this.backlog > 0; steps++) {
      const command = this.commands.at(this.#submitted);
      if (!(command.operation as DeviceOperation).quick || !this.#advance(command)) break;
    }
    this.#pumping = false;
  }

  /** Takes the backlog's first command a step further. False if it has to wait. */
  #advance(command: Command): boolean {
    const { operation } = command;
    const skipped = command.failure !== undefined && (!operation.essential || command.started);
    if (skipped || operation.run) {
      if (!this.#isClear(command)) return false;
      if (!skipped && !command.started) return this.#run(command, operation as HostOperation);
      this.#submit(command);
      this.#retire();
      return true;
    }
    if (command.dependencies?.some((other) => !other.submitted)) return false;
    if (!this.track.tryOpen()) {
      if (command.parts === 0) this.#awaitStream(command);
      return false;
    }
    if (this.track.full) {
      this.reap();
      if (this.track.full || command.retired) return false;
    }
    if (!enterGate()) {
      this.context.scheduler.retry(this);
      return false;
    }
    try {
      return this.#issue(command, operation);
    } catch (error) {
      this.#refused(command, error);
      return true;
    } finally {
      leaveGate();
    }
  }

  #awaitStream(command: Command): void {
    // Without a stream not even an essential operation can run.
    command.include(
      this.track.restock().catch((error) => {
        command.started = true;
        throw error;
      }),
    );
  }

  #issue(command: Command, operation: DeviceOperation): boolean {
    const { track } = this;
    let load = operation.load || 1;
    if (!command.started) {
      command.started = true;
      if (command.dependencies) {
        for (const other of command.dependencies) track.waitFor(other);
        load += command.dependencies.length;
      }
    }
    const step = operation.issue(track.id, command);
    if (step === 'wait' || command.retired) return false;
    track.mark(command, load);
    if (step === 'done') this.#submit(command);
    return true;
  }

  #refused(command: Command, error: unknown): void {
    if (isGpuError(error, 'DEVICE_FAULT')) this.context.lose(error);
    if (command.retired) return;
    this.context.failures.fail(command, error);
    try {
      // Part of it may be with the driver, and its memory must stay until that has ended.
      this.track.mark(command, 1);
    } catch (markError) {
      this.context.lose(markError);
    }
  }

  /** Whether everything that `command` comes after has ended. If not, the lane is woken when it may have. */
  #isClear(command: Command): boolean {
    if (this.#submitted > 0 || command.parts > 0) return false;
    const blocker = command.dependencies?.find((other) => !other.retired);
    if (blocker && !(blocker === this.#blockedOn && blocker.listeners)) {
      blocker.listen(() => this.wake());
      blocker.lane.wake();
    }
    this.#blockedOn = blocker;
    return !blocker;
  }

  #run(command: Command, operation: HostOperation): false {
    const call = async () => {
      await undefined; // The user's function never runs inside a call to the library.
      if (command.failure?.final && !operation.essential) return;
      try {
        const result = operation.run(command);
        if (result !== undefined) await result;
      } finally {
        endScope(command);
      }
    };
    command.started = true;
    command.include(call());
    return false;
  }

  #submit(command: Command): void {
    this.#submitted++;
    command.markSubmitted();
    if (this.#flushes.length > 0) this.#resolveFlushes();
  }

  #resolveFlushes(): void {
    while (this.#flushes.length > 0 && this.#flushes.at(0).command.submitted)
      this.#flushes.shift()?.resolve();
  }

  #retire(): void {
    const { commands } = this;
    while (this.#submitted > 0 && commands.at(0).parts <= 0) {
      this.#submitted--;
      commands.shift()?.retire();
      if (this.closed && commands.length === 0) this.#dispose();
    }
  }

  #dispose(): void {
    if (!this.context.lanes.delete(this)) return;
    this.track.close();
    for (const listener of this.onDrained) listener();
  }
}
