const groups = new WeakMap<AbortSignal, Set<() => void>>();

function notify(this: AbortSignal): void {
  for (const listener of groups.get(this) ?? []) listener();
}

/**
 * Calls `listener` when `signal` aborts, until the returned function is called. Any number of jobs share one real
 * listener, since Node takes linear time to add each one and warns about more than ten.
 */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const group = groups.get(signal) ?? new Set();
  groups.set(signal, group);
  if (group.size === 0) signal.addEventListener('abort', notify);
  group.add(listener);
  return () => {
    if (group.delete(listener) && group.size === 0) signal.removeEventListener('abort', notify);
  };
}
