import { AsyncLocalStorage } from 'node:async_hooks';

// A scope is a stream callback or a pool job that is running. Knowing which ones the current code was started
// by, across awaits, is what turns a wait for itself into a DEADLOCK error instead of a hang.

const storage = new AsyncLocalStorage<readonly object[]>();
const running = new Set<object>();
const NONE: readonly object[] = [];
let disableQueued = false;

/** Calls `fn` inside `scope`, which stays active until {@link endScope}. */
export function runInScope<T>(scope: object, fn: () => T): T {
  const scopes = [...activeScopes(), scope];
  running.add(scope);
  return storage.run(scopes, fn);
}

export function endScope(scope: object): void {
  running.delete(scope);
  if (running.size > 0 || disableQueued) return;
  // Before Node 24 an enabled store slows every promise in the process, so it is on only while needed.
  disableQueued = true;
  setImmediate(() => {
    disableQueued = false;
    if (running.size === 0) storage.disable();
  });
}

/** The scopes, outermost first, that started the current code and have not ended. */
export function activeScopes(): readonly object[] {
  if (running.size === 0) return NONE;
  return storage.getStore()?.filter((scope) => running.has(scope)) ?? NONE;
}
