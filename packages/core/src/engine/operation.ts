import type { SpanKind } from '../trace/span.js';
import type { Command } from './command.js';

/** `done`: all of the work is with the driver. `more`: a part is. `wait`: none was; the operation will wake its lane. */
export type Step = 'done' | 'more' | 'wait';

/** How an operation appears in a trace. */
export interface Label {
  kind: SpanKind;
  name: string;
  bytes?: number;
}

interface OperationBase {
  /** Undoes something, so it runs even when its command is skipped. */
  readonly essential?: boolean;
  /** Called once, as the command retires, however it ended. */
  end?(command: Command): void;
}

/** Work for the device, handed over in one step or several. The lane marks the stream after each. */
export interface DeviceOperation extends OperationBase {
  /** How many entries of the driver's queue a step takes. */
  readonly load: number;
  /** Whether `issue` takes only microseconds, and runs none of the user's code. */
  readonly quick?: boolean;
  /** Equal for operations that are likely to take equally long. */
  readonly likeness?: number;
  /** Called inside the driver gate. */
  issue(stream: number, command: Command): Step;
  /** The device has finished the oldest step. */
  landed?(command: Command): void;
  label?(): Label;
  readonly run?: undefined;
}

/** Work for the JavaScript thread. It starts when everything before it has ended, and holds its lane. */
export interface HostOperation extends OperationBase {
  /** Calls the user's function inside `scope`. */
  run(scope: object): Promise<unknown> | undefined;
}

export type Operation = DeviceOperation | HostOperation;

/** Only takes a place in the stream. */
export const NOTHING: DeviceOperation = { load: 0, issue: () => 'done' };
