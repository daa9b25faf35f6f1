import type { Encoder } from '../driver/encoder.js';
import type { Command } from './command.js';
import type { Scope } from './scope.js';

/**
 * What `issue` has encoded. `done`: the last of the work. `more`: a part. `wait`: nothing, and the operation will
 * wake its lane when it is worth asking again.
 */
export type Step = 'done' | 'more' | 'wait';

/** What a span's command did. A copy from a shared buffer to the device counts as a write, and the reverse as a read. */
export type SpanKind = 'kernel' | 'write' | 'read' | 'copy' | 'fill' | 'graph' | 'external';

/** How an operation appears in a trace. */
export interface Label {
  kind: SpanKind;
  name: string;
  bytes?: number;
}

interface OperationBase {
  /** Whether it runs even though its command is skipped, as one that undoes something must. */
  readonly essential?: boolean;
  /** Called once, as the command retires, however it ended. */
  end?(command: Command): void;
}

/** Work for the device, in one step or several. The lane marks the stream after each. */
export interface DeviceOperation extends OperationBase {
  /** How many launches, copies or the like a step has at most. */
  readonly load: number;
  /** Whether `issue` takes only microseconds, and runs none of the user's code. */
  readonly quick?: boolean;
  /** Whether the JavaScript thread itself must pass each step to the driver, since others look at the driver's state. */
  readonly direct?: boolean;
  /** Equal for operations that are likely to take equally long. */
  readonly likeness?: number;
  /** How long a wait for it is worth polling through, if longer than for a launch. */
  readonly pollMs?: number | undefined;
  /** Describes the next step to the encoder. What it throws fails the command. */
  issue(encoder: Encoder, command: Command): Step;
  /** The device has finished the oldest step. */
  stepEnded?(command: Command): void;
  label?(): Label;
  readonly run?: undefined;
}

/** Work for the host. It starts when everything before it has ended, and holds up its lane until it is over. */
export interface HostOperation extends OperationBase {
  /** Calls the user's function inside `scope`. */
  run(scope: Scope, command: Command): Promise<unknown> | undefined;
  readonly label?: undefined;
}

export type Operation = DeviceOperation | HostOperation;

/** Only takes a place in the stream. */
export const NOTHING: DeviceOperation = { load: 0, issue: () => 'done' };
