import { onAbort } from '#support';
import type { Command } from './command.js';
import { guardWait } from './deadlock.js';

/** Whether a wait for `command` is over. */
export function hasEnded(command: Command): boolean {
  return command.retired || command.failure?.final === true;
}

/** Throws the error that `command` failed with, if it did. */
export function throwIfFailed({ failure, lane }: Command): void {
  if (failure) throw lane.context.failures.see(failure);
}

/** Waits for `command` to end, and settles with what `result` then returns or throws. A `lazy` wait never polls. */
export function waitFor<T>(
  command: Command,
  result: (command: Command) => T,
  signal?: AbortSignal,
  lazy = false,
): Promise<T> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    if (hasEnded(command)) return resolve(result(command));

    const { lane } = command;
    const stop = () => {
      if (!lazy) lane.eagerWaits--;
      unlisten?.();
      unguard?.();
    };
    const settle = () => {
      stop();
      try {
        resolve(result(command));
      } catch (error) {
        reject(error);
      }
    };
    const giveUp = (error: unknown) => {
      stop();
      command.unlisten(settle);
      reject(error);
    };
    const unlisten = signal && onAbort(signal, () => giveUp(signal.reason));
    const unguard = guardWait(command, giveUp);

    command.listen(settle);
    if (!lazy) lane.eagerWaits++;
    lane.wake();
  });
}

function ignoreOutcome(): void {}

/** Waits for `command` to end, whether or not it fails. */
export function ended(command: Command | undefined, signal?: AbortSignal): Promise<void> {
  if (command) return waitFor(command, ignoreOutcome, signal);
  return signal?.aborted ? Promise.reject(signal.reason) : Promise.resolve();
}

export async function allEnded(commands: readonly Command[], signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  for (const command of commands) await ended(command, signal);
}
