import { checkArray, checkOptions, closedError } from '#support';
import { Command } from './engine/command.js';
import type { Context } from './engine/context.js';
import type { Lane } from './engine/lane.js';
import type { Operation } from './engine/operation.js';
import { checkEvent, GpuEvent } from './event.js';
import type { StreamIterator } from './stream-iterator.js';
import type { CommandOptions } from './stream-options.js';

const COMMAND_OPTIONS = 'waitFor signal into borrow callback timing blockingSync interprocess'.split(' ');

/**
 * The three moves that every command of a stream makes. Between `begin` and `create` the caller checks its
 * arguments; between `create` and `finish` it says what the command uses, and nothing may throw.
 */
export class Submitter {
  readonly lane: Lane;
  readonly context: Context;
  readonly iterators = new Set<StreamIterator>();
  readonly #label: { stream: string; streamId: number };

  constructor(lane: Lane, name: string, streamId: number) {
    this.lane = lane;
    this.context = lane.context;
    this.#label = { stream: name, streamId };
  }

  assertOpen(operation: string): void {
    this.context.assertUsable(operation);
    if (this.lane.closed) throw closedError('stream', operation);
  }

  /** Checks the stream and the wait list, and returns the commands to wait for. */
  begin(operation: string, options: CommandOptions | undefined): Command[] | undefined {
    this.assertOpen(operation);
    const events = checkOptions(operation, options, COMMAND_OPTIONS).waitFor;
    if (events === undefined) return undefined;
    return [...checkArray('waitFor', events)].flatMap(
      (event) => checkEvent(this.context, 'each entry of waitFor', event).bind(operation) ?? [],
    );
  }

  create(operation: Operation): Command {
    const { tracer, barriers } = this.context;
    const command = new Command(this.lane, tracer ? tracer.wrap(operation, this.#label) : operation);
    for (const barrier of barriers) command.dependOn(barrier);
    return command;
  }

  finish(command: Command, waitFor: Command[] | undefined, event = new GpuEvent(command)): GpuEvent {
    if (this.iterators.size > 0) for (const iterator of this.iterators) iterator.push(command, event);
    this.lane.enqueue(command, waitFor);
    return event;
  }
}
