// The one shape of a command. To add one, copy the file of a like command, and give `Stream` a method that makes it.

import type { Encoder } from '../driver/encoder.js';
import type { Resource } from '../driver/resource.js';
import type { Command } from '../engine/command.js';
import type { DeviceOperation, HostOperation } from '../engine/operation.js';
import type { ByteRange, DataRange } from '../memory/allocation.js';
import type { View } from '../memory/view.js';

/**
 * What a command does with some bytes. All but `read` are ordered as writes.
 *
 * - `read`, `update`: it reads them, and an update may change any. It fails if they are spoilt.
 * - `overwrite`: it writes every one and reads none.
 * - `reset`: it may write any, and wants nothing of what was there, so spoilt ones become zeros.
 * - `order`: it leaves them as they are, but comes between their earlier and later uses.
 */
export type Usage = 'read' | 'update' | 'overwrite' | 'reset' | 'order';

/** The part of a range that a command uses, if not all: `count` rows of `width` bytes, each `pitch` after the last. */
export interface Rows {
  readonly count: number;
  readonly width: number;
  readonly pitch: number;
}

/** Whatever must know what an operation uses: a check, a command, or a graph being captured. */
export interface User {
  /** A buffer that the user gave, which must be open and not mapped. */
  use(view: View, usage: Usage, rows?: Rows): void;
  /** Bytes that the operation has another claim to. */
  touch(range: DataRange, usage: Usage, rows?: Rows): void;
  /** Mapped bytes, with whose other uses it is only ordered. */
  order(range: ByteRange): void;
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
  /** Tells `user` what it uses, with what it reads before what it overwrites. This has no other effect, and runs none of the user's code. */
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
  /** Of a launch: those of its program's variables that the user has asked for, now or later. */
  readonly variables?: readonly DataRange[];
  issue(encoder: Encoder): 'done';
}
