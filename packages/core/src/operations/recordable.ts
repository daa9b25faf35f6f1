import type { Command } from '../engine/command.js';
import type { DeviceOperation } from '../engine/operation.js';
import type { Holdable } from '../engine/resource.js';
import type { Region } from '../memory/allocation.js';

/** Whatever must know what an operation uses: a command, or a graph being captured. */
export interface User {
  touch(region: Region, writes: boolean): void;
  hold(resource: Holdable): void;
}

/** A launch, copy or fill: done in one step and repeatable, so a graph can hold it. */
export interface Recordable extends DeviceOperation {
  declare(user: User): void;
  issue(stream: number, command?: Command): 'done';
}
