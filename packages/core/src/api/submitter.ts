import { checkArray, checkOptions, closedError } from '#support';
import { lastCheck } from '../commands/arguments.js';
import { Clearing } from '../commands/clearing.js';
import { Prerequisites, undoEffects } from '../commands/data-flow.js';
import type { DeviceCommand, Rows, StreamCommand, Usage, User } from '../commands/operation.js';
import type { Resource } from '../driver/resource.js';
import type { Command } from '../engine/command.js';
import type { Engine, StreamLabel } from '../engine/engine.js';
import type { Lane } from '../engine/lane.js';
import { type ByteRange, type DataRange, touch } from '../memory/allocation.js';
import { takeBack } from '../memory/mappings.js';
import { GpuEvent } from './event.js';
import type { CommandOptions } from './stream-options.js';

const ONLY_WAIT_FOR = ['waitFor'];

/** @internal What is told of each command of a stream. */
export interface Follower {
  push(command: Command, event: GpuEvent): void;
}

/** @internal Turns each checked operation of one stream into a command there. */
export class Submitter implements User {
  readonly engine: Engine;
  readonly lane: Lane;
  readonly followers = new Set<Follower>();
  readonly #label: StreamLabel;
  /** The command that {@link User}'s methods add to. */
  #command: Command | undefined = undefined;
  /** Its prerequisites, which most commands do not have. */
  #prerequisites: Prerequisites | undefined = undefined;

  constructor(engine: Engine, lane: Lane, label: StreamLabel) {
    this.engine = engine;
    this.lane = lane;
    this.#label = label;
    lane.onSkipped = undoEffects;
  }

  assertOpen(operation: string): void {
    this.engine.connection.assertUsable(operation);
    if (this.lane.closed) throw closedError('stream', operation);
  }

  /** Checks a command's options, and returns the commands of its wait list. */
  waitListOf(operation: StreamCommand, options: CommandOptions | undefined): Command[] | undefined {
    if (options === undefined) return undefined;
    const { name } = operation;
    const events = checkOptions(name, options, operation.options ?? ONLY_WAIT_FOR).waitFor;
    if (events === undefined) return undefined;
    return [...checkArray('waitFor', events)].flatMap(
      (event) => GpuEvent.check(this.engine.connection, 'each entry of waitFor', event).bind(name) ?? [],
    );
  }

  /**
   * Queues `operation`, and returns its event, which is `reusable` if given. None of the user's code runs between the
   * last checks and the moment when the command holds all that it uses.
   */
  submit(operation: StreamCommand, waitFor: readonly Command[] | undefined, reusable?: GpuEvent): GpuEvent {
    this.assertOpen(operation.name);
    operation.declare(lastCheck);
    const command = this.engine.createCommand(this.lane, operation, this.#label);
    this.#command = command;
    operation.declare(this);
    const prerequisites = this.#prerequisites;
    this.#command = this.#prerequisites = undefined;
    if (prerequisites?.claims.length)
      command.replaceOperation(new Clearing(prerequisites.claims, operation as DeviceCommand));
    operation.accept?.(command);
    const event = reusable ?? GpuEvent.of(command);
    if (this.followers.size > 0) for (const follower of this.followers) follower.push(command, event);
    this.lane.enqueue(command, waitFor, prerequisites?.cause);
    operation.queued?.(command);
    return event;
  }

  /** Queues a command of the library's own, of which the stream's iterators hear nothing. */
  submitUnseen(operation: StreamCommand): void {
    this.lane.enqueue(this.engine.createCommand(this.lane, operation, this.#label));
  }

  use(range: DataRange, usage: Usage, rows?: Rows): void {
    if (usage !== 'order') {
      if (range.allocation.lapsed) takeBack(range);
      if (!range.contents.isSound) this.#prepare(range, usage, rows);
    }
    touch(this.#command as Command, range, usage !== 'read');
  }

  touch(range: DataRange, usage: Usage, rows?: Rows): void {
    this.use(range, usage, rows);
  }

  order(range: ByteRange): void {
    touch(this.#command as Command, range, true);
  }

  hold(resource: Resource): void {
    (this.#command as Command).hold(resource);
  }

  #prepare(range: DataRange, usage: Exclude<Usage, 'order'>, rows: Rows | undefined): void {
    if (usage === 'overwrite' && !rows) {
      range.contents.overwrite(range.offset, range.offset + range.byteLength);
    } else {
      this.#prerequisites ??= new Prerequisites();
      this.#prerequisites.add(range, usage, rows);
    }
  }
}
