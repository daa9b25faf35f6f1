import { checkInteger, checkOptionalFunction, checkOptions, checkPriority, expectation } from '#support';
import { inThisContext } from '../engine/scope.js';

/** The options of `pool.batcher`. */
export interface BatcherOptions<Result = unknown, Item = unknown> {
  /** The most items in one batch. */
  maxSize: number;
  /** An item's size as an integer, such as its number of tokens. It needs `maxCost`. */
  sizeOf?: ((item: Item) => number) | undefined;
  /** The most that one batch costs, which is its number of items times its largest `sizeOf`, as for padded tokens. */
  maxCost?: number | undefined;
  /** The most items that wait for a stream, or `Infinity`. Default: 64 full batches. */
  maxQueued?: number | undefined;
  /** The priority of the batches among the pool's jobs. Default: 0. */
  priority?: number | undefined;
  /** Gets a result that will never be delivered, so that what it holds can be freed. */
  onDiscard?: ((result: Result) => void) | undefined;
}

/** The options, checked and with their defaults. */
export interface BatcherSettings<Result, Item> {
  maxSize: number;
  /** Throws for an item that no batch could hold. */
  sizeOf(item: Item): number;
  maxCost: number;
  maxQueued: number;
  priority: number;
  onDiscard: ((result: Result) => void) | undefined;
}

const OPTIONS = ['maxSize', 'sizeOf', 'maxCost', 'maxQueued', 'priority', 'onDiscard'];
const DEFAULT_QUEUED_BATCHES = 64;

export function settingsOf<Result, Item>(
  options: BatcherOptions<Result, Item>,
): BatcherSettings<Result, Item> {
  const given = checkOptions('batcher', options, OPTIONS);
  const maxSize = checkInteger('maxSize', given.maxSize, 1);
  const { sizeOf, maxCost, maxQueued = DEFAULT_QUEUED_BATCHES * maxSize, priority = 0, onDiscard } = given;
  checkOptionalFunction('sizeOf', sizeOf);
  if (sizeOf) checkInteger('maxCost', maxCost, 1);
  else if (maxCost !== undefined) throw new TypeError(expectation('sizeOf', 'given with maxCost', sizeOf));
  if (given.maxQueued !== undefined && maxQueued !== Infinity) checkInteger('maxQueued', maxQueued, 1);
  checkOptionalFunction('onDiscard', onDiscard);
  return {
    maxSize,
    sizeOf: sizeOf ? (item) => checkInteger("the item's size", sizeOf(item), 0, maxCost) : () => 0,
    maxCost: maxCost ?? Infinity,
    maxQueued,
    priority: checkPriority(priority),
    onDiscard: onDiscard && inThisContext(onDiscard),
  };
}
