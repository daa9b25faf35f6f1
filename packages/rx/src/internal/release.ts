/** Calls `onDrop` or `onDiscard`. As in the pool, an error from either becomes a process warning. */
export function release<T>(callback: ((value: T) => void) | undefined, value: T): void {
  try {
    callback?.(value);
  } catch (error) {
    process.emitWarning(error instanceof Error ? error : String(error));
  }
}
