import { inspect } from 'node:util';
import { StreamPool } from 'gpu-streams';
import type { OperatorOptions, Overflow, QueueOptions } from '../options.js';

const OVERFLOWS: readonly unknown[] = ['error', 'dropOldest', 'dropNewest'] satisfies Overflow[];

/** Throws unless `isValid`, naming the argument, what was wanted and what came. */
export function check(isValid: boolean, name: string, wanted: string, got: unknown, Kind = TypeError): void {
  if (isValid) return;
  const shown = inspect(got, { depth: -1, maxStringLength: 60 });
  throw new Kind(`Expected ${name} to be ${wanted}, but got ${shown}`);
}

export function checkCount(name: string, count: number, least: number): void {
  check(typeof count === 'number', name, 'a number', count);
  const isWhole = Number.isInteger(count) || count === Number.POSITIVE_INFINITY;
  check(isWhole && count >= least, name, `an integer of at least ${least}`, count, RangeError);
}

/** Checks the arguments that all operators share. */
export function checkOperator(pool: StreamPool, work: unknown, options: OperatorOptions<never, never>): void {
  check(pool instanceof StreamPool, 'pool', 'a pool from device.createPool()', pool);
  check(typeof work === 'function', 'work', 'a function', work);
  check(typeof options === 'object' && options !== null, 'options', 'an object', options);
  const { priority = 0 } = options;
  check(typeof priority === 'number' && !Number.isNaN(priority), 'priority', 'a number', priority);
  for (const name of ['onDrop', 'onDiscard'] as const) {
    check(
      options[name] === undefined || typeof options[name] === 'function',
      name,
      'a function',
      options[name],
    );
  }
}

/** The checked queue options, with their defaults. */
export function queueLimits({ maxQueued = 1024, overflow = 'error' }: QueueOptions<never, never>) {
  checkCount('maxQueued', maxQueued, 0);
  check(OVERFLOWS.includes(overflow), 'overflow', "'error', 'dropOldest' or 'dropNewest'", overflow);
  return { maxQueued, overflow };
}
