import { onAbort, pace, Queue, rethrowWithAwaiters } from '#support';
import type { Command } from './command.js';
import { guardWait } from './deadlock.js';

/** Throws the error that `command` failed with, if it did. */
export function throwIfFailed({ failure, lane }: Command): void {
  if (failure) throw lane.failures.see(failure);
}

/** Waits that are over, but put off until the event loop has turned. No later wait may settle before them. */
const putOff = new Queue<() => void>();

function settlePutOff(): void {
  while (putOff.length > 0) putOff.shift()?.();
}

/** A wait for nothing. It still lets the event loop turn now and then, or a loop of such waits never would. */
export function alreadyEnded<T>(result: () => T, signal?: AbortSignal): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    const aborted = signal?.aborted;
    const settle = () => {
      try {
        if (aborted) reject(signal?.reason);
        else resolve(result());
      } catch (error) {
        reject(error);
      }
    };
    const turn = pace();
    if (putOff.length === 0) void turn?.then(settlePutOff);
    if (turn || putOff.length > 0) putOff.push(settle);
    else settle();
  }).catch(rethrowWithAwaiters);
}

/** Waits for `command` to end, and settles with what `result` then returns or throws. A `lazy` wait never polls. */
export function waitFor<T>(
  command: Command,
  result: (command: Command) => T,
  signal?: AbortSignal,
  lazy = false,
): Promise<T> {
  if (command.ended || signal?.aborted) return alreadyEnded(() => result(command), signal);
  return new Promise<T>((resolve, reject) => {
    const { lane } = command;
    const stop = () => {
      if (!lazy) lane.countEagerWait(-1);
      unlisten?.();
      unguard?.();
    };
    const settle = () => {
      stop();
      settlePutOff();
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
    const unguard = command.submitted ? undefined : guardWait([command], giveUp);

    command.listen(settle);
    if (lazy) lane.wake();
    else lane.countEagerWait(1);
  }).catch(rethrowWithAwaiters);
}

function ignoreOutcome(): void {}

/** Waits for `command` to end, whether or not it fails. */
export function ended(command: Command | undefined, signal?: AbortSignal): Promise<void> {
  return command ? waitFor(command, ignoreOutcome, signal) : alreadyEnded(ignoreOutcome, signal);
}

export async function allEnded(commands: readonly Command[], signal?: AbortSignal): Promise<void> {
  await ended(commands[0], signal);
  for (const command of commands) if (!command.ended) await ended(command, signal);
}
