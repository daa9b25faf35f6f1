// The one shape of a command. To add one, copy the file of a like command, and give `Stream` a method that makes it.

import type { Encoder } from '../driver/encoder.js';
import type { Resource } from '../driver/resource.js';
import type { Command } from '../engine/command.js';
import type { DeviceOperation, HostOperation } from '../engine/operation.js';
import type { ByteRange } from '../memory/allocation.js';
import type { View } from '../memory/view.js';

/** Whatever must know what an operation uses: a check, a command, or a graph being captured. */
export interface User {
  /** A buffer that the user gave, which must be open and not mapped. */
  use(view: View, writes: boolean): void;
  /** Bytes that the operation has another claim to. */
  touch(range: ByteRange, writes: boolean): void;
  /** A program or graph, which must be open. */
  hold(resource: Resource): void;
}

/**
 * What a command adds to the engine's operation. Its constructor checks the user's arguments, and has no other
 * effect, since the call may still be refused.
 */
interface Declared {
  /** The stream's method, as errors call it. */
  readonly name: string;
  /** The keys of its options, if there are more than `waitFor`. */
  readonly options?: readonly string[];
  /** Tells `user` what it uses. This has no other effect, and runs none of the user's code. */
  declare(user: User): void;
  /** The call can no longer be refused, and `command` is about to be queued. It must not throw. */
  accept?(command: Command): void;
  /** The call is about to return. */
  queued?(command: Command): void;
}

export type DeviceCommand = Declared & DeviceOperation;
export type HostCommand = Declared & HostOperation;
export type StreamCommand = DeviceCommand | HostCommand;

/** A launch, copy or fill: done in one step and repeatable, so a graph can hold it. */
export interface Recordable extends DeviceCommand {
  issue(encoder: Encoder): 'done';
}
