import { StreamPool } from 'gpu-streams';
import {
  checkFunction,
  checkInteger,
  checkNumber,
  checkOptionalFunction,
  checkOptions,
  checkPriority,
  wrongType,
} from '#support';
import type { OperatorOptions, Overflow, QueueOptions } from '../options.js';

export const OPERATOR_OPTIONS = ['priority', 'onDrop', 'onDiscard'];
export const QUEUE_OPTIONS = [...OPERATOR_OPTIONS, 'maxQueued', 'overflow'];

const OVERFLOWS: readonly Overflow[] = ['error', 'dropOldest', 'dropNewest'];

/** An integer of at least `least`, or `Infinity`, for which the largest safe integer stands. */
export function checkLimit(name: string, limit: number, least: number): number {
  return checkInteger(name, Math.min(checkNumber(name, limit), Number.MAX_SAFE_INTEGER), least);
}

/** Checks the arguments that all operators share, and warns of options that are not `known`. */
export function checkOperator(
  operator: string,
  pool: StreamPool,
  work: unknown,
  options: OperatorOptions<never, never>,
  known: readonly string[] = OPERATOR_OPTIONS,
): void {
  if (!(pool instanceof StreamPool)) throw wrongType('pool', 'a pool from device.createPool()', pool);
  checkFunction('work', work);
  const { priority = 0, onDrop, onDiscard } = checkOptions(operator, options, known);
  checkPriority(priority);
  checkOptionalFunction('onDrop', onDrop);
  checkOptionalFunction('onDiscard', onDiscard);
}

/** The checked queue options, with their defaults. */
export function queueLimits({ maxQueued = 1024, overflow = 'error' }: QueueOptions<never, never>) {
  if (!OVERFLOWS.includes(overflow))
    throw wrongType('overflow', "'error', 'dropOldest' or 'dropNewest'", overflow);
  return { maxQueued: checkLimit('maxQueued', maxQueued, 0), overflow };
}
