// Work on the device always ends, so every deadlock is a cycle through the waits of callbacks and pool jobs. Each
// such wait is searched for one as it begins, which keeps the graph of waits free of them.

import { GpuError, soon } from '#support';
import type { Command } from './command.js';
import type { Lane } from './lane.js';
import { type Awaited, currentScope, Scope, type Wait } from './scope.js';

/** The running callbacks that these commands are queued behind, on their own lanes or through others. */
function callbacksAhead(commands: readonly Command[]): Scope[] {
  const scopes: Scope[] = [];
  const searched = new Map<Lane, number>();
  const open = [...commands];
  for (const command of open) {
    const { lane, sequence } = command;
    if (command.submitted || sequence <= (searched.get(lane) ?? -1)) continue;
    if (!searched.has(lane) && lane.head.scope) scopes.push(lane.head.scope);
    searched.set(lane, sequence);
    for (const needed of lane.neededBy(command)) open.push(needed);
  }
  return scopes;
}

/** The end of all these commands. */
export function endOf(commands: readonly Command[]): Awaited {
  return { blockers: () => callbacksAhead(commands) };
}

/** What keeps `target` from ending for as long as `waiter` has not, or nothing if it can end first. */
function stuckBehind(target: Awaited, waiter: Awaited): Set<Awaited> | undefined {
  const free = new Set<Awaited>();
  const stuck = new Set<Awaited>();
  const canEnd = (node: Awaited): boolean => {
    if (free.has(node)) return true;
    if (stuck.has(node)) return false;
    stuck.add(node);
    if (node === waiter) return false;
    const decisive = node.needsOnlyOne === true;
    let result = !decisive;
    for (const blocker of node.blockers()) {
      if (canEnd(blocker) !== decisive) continue;
      result = decisive;
      break;
    }
    if (result) stuck.delete(node);
    if (result) free.add(node);
    return result;
  };
  // A node counts as stuck while it is being searched, so the search repeats until it frees nothing new.
  for (let known = -1; free.size > known; ) {
    known = free.size;
    stuck.clear();
    if (canEnd(target)) return undefined;
  }
  return stuck;
}

function deadlock({ kind }: Scope): GpuError {
  const message =
    kind === 'callback'
      ? 'A stream callback is waiting for work that it holds up'
      : "A job is waiting for a pool whose streams are all held by jobs that wait too. Use the job's own stream, or a second pool";
  return new GpuError('DEADLOCK', message);
}

/** Whether the current code belongs to a callback or job that holds `target` up. */
export function wouldDeadlock(target: Awaited): boolean {
  const scope = currentScope();
  return scope !== undefined && stuckBehind(target, scope) !== undefined;
}

export function checkDeadlock(target: Awaited): void {
  if (wouldDeadlock(target)) throw deadlock(currentScope() as Scope);
}

/** Refuses `wait`, or else a callback's wait on the same cycle, until `wait` can end. */
function breakCycles(waiter: Scope, wait: Wait): void {
  for (let stuck = stuckBehind(wait.target, waiter); stuck; stuck = stuckBehind(wait.target, waiter)) {
    const victim = wait.refuse ? { scope: waiter, wait } : callbackWaitAmong(stuck);
    victim?.scope.removeWait(victim.wait);
    victim?.wait.refuse?.(deadlock(victim.scope));
    if (!victim || victim.wait === wait) return;
  }
}

function callbackWaitAmong(stuck: Set<Awaited>): { scope: Scope; wait: Wait } | undefined {
  for (const scope of stuck) {
    if (!(scope instanceof Scope) || scope.kind !== 'callback') continue;
    for (const wait of scope.waits) if (stuck.has(wait.target)) return { scope, wait };
  }
  return undefined;
}

/**
 * Notes that `scope` waits for `target`, until the returned function is called. If that can never end, `refuse` is
 * called, or without one the wait of a callback on the same cycle is refused.
 */
export function addWait(scope: Scope, target: Awaited, refuse: Wait['refuse']): () => void {
  const wait = { target, refuse };
  let over = false;
  // A moment later, a callback that only started the wait has returned, and so is not waiting for itself.
  soon(() => {
    if (over || !scope.active) return;
    scope.addWait(wait);
    breakCycles(scope, wait);
  });
  return () => {
    over = true;
    scope.removeWait(wait);
  };
}

/**
 * Guards the current code's wait for commands. A job's is never refused: the job keeps its stream until the commands
 * there have ended, so only refusing the callback that they are queued behind lets anything go on.
 */
export function guardWait(
  commands: readonly Command[],
  refuse: (error: unknown) => void,
): (() => void) | undefined {
  const scope = currentScope();
  if (!scope || commands.every((command) => command.submitted)) return undefined;
  return addWait(scope, endOf(commands), scope.kind === 'callback' ? refuse : undefined);
}

/** Follows `promise`, which settles once `commands` have been submitted or have ended, unless that is a deadlock. */
export function guarded<T>(commands: readonly Command[], promise: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const unguard = guardWait(commands, (error) => {
      unguard?.();
      reject(error);
    });
    promise.finally(unguard).then(resolve, reject);
  });
}
