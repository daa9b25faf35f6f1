import { types } from 'node:util';

/** Reports an error that nobody is left to catch as a process warning. */
export function warnOf(error: unknown): void {
  process.emitWarning(types.isNativeError(error) ? error : String(error));
}

/** Hands the user something to free, through a callback such as `onDrop`. An error from it becomes a warning. */
export function giveBack<T>(free: ((value: T) => void) | undefined, value: T): void {
  try {
    free?.(value);
  } catch (error) {
    warnOf(error);
  }
}
