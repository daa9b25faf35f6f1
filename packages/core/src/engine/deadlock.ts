import { GpuError } from '#support';
import { activeScopes } from '../scope.js';
import { Command } from './command.js';
import type { Lane } from './lane.js';

/** What each running callback is waiting for, so that two that wait for each other are caught too. */
const awaitedBy = new WeakMap<Command, Set<Command>>();

/** Whether `target` cannot end before the running `callback` has. */
function isHeldBy(target: Command, callback: Command): boolean {
  const searched = new Map<Lane, number>();
  const open = [target];
  for (const { lane, sequence, submitted } of open) {
    if (submitted) continue;
    if (lane === callback.lane) return true;
    const { commands } = lane;
    const first = commands.at(0).sequence;
    const from = searched.get(lane) ?? first + commands.length - lane.backlog;
    for (let next = from; next <= sequence; next++) {
      const command = commands.at(next - first);
      open.push(...(command.dependencies ?? []), ...(awaitedBy.get(command) ?? []));
    }
    searched.set(lane, Math.max(from, sequence + 1));
  }
  return false;
}

function runningCallbacks(): Command[] {
  return activeScopes().filter((scope) => scope instanceof Command);
}

/** Whether the current code belongs to a stream callback that `target` is queued behind. */
export function wouldDeadlock(target: Command): boolean {
  return runningCallbacks().some((callback) => isHeldBy(target, callback));
}

export function checkDeadlock(target: Command): void {
  if (wouldDeadlock(target))
    throw new GpuError('DEADLOCK', 'A stream callback is waiting for work that is queued behind it');
}

/**
 * If the current code belongs to a stream callback, calls `refuse` unless its wait for `target` can end.
 * Returns what to call when that wait is over.
 */
export function guardWait(target: Command, refuse: (error: unknown) => void): (() => void) | undefined {
  if (activeScopes().length === 0) return undefined;
  let callbacks: Command[] = [];
  let over = false;
  // A moment later, a callback that only started the wait has returned, and so is not waiting for itself.
  queueMicrotask(() => {
    if (over) return;
    try {
      checkDeadlock(target);
      callbacks = runningCallbacks();
      for (const callback of callbacks)
        awaitedBy.set(callback, (awaitedBy.get(callback) ?? new Set()).add(target));
    } catch (error) {
      refuse(error);
    }
  });
  return () => {
    over = true;
    for (const callback of callbacks) awaitedBy.get(callback)?.delete(target);
  };
}
