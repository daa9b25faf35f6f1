import { createHash } from 'node:crypto';
import { addon, type IndexMap, type Numbers } from '#native';
import { checkInteger, expectation, isCount, isObject, wrongType } from '#support';
import { sum } from '../storage/fields.js';

/** Indices of samples, in an array or any typed array. */
export type Indices = ArrayLike<number> | ArrayLike<bigint>;

/** The most entries that the loader puts into a plain array. V8 ends the process over one that is much longer. */
export const MAX_LIST_LENGTH = 2 ** 25;

/** Saved states hold these digests, so this must never change. */
export function digest(content: string | NodeJS.ArrayBufferView): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 16);
}

function checkArrayLike(name: string, wanted: string, value: unknown): ArrayLike<unknown> {
  if (!isObject(value) || !isCount(value.length)) throw wrongType(name, wanted, value);
  return value as unknown as ArrayLike<unknown>;
}

/** A copy of the user's indices, each from 0 to `length - 1`. `each` names one of them in an error. */
export function checkIndices(name: string, each: string, value: unknown, length: number): Float64Array {
  const given = checkArrayLike(name, 'an array of indices', value);
  const indices = new Float64Array(given.length);
  for (let i = 0; i < indices.length; i++) {
    const index = given[i];
    indices[i] = checkInteger(each, typeof index === 'bigint' ? Number(index) : index, 0, length - 1);
  }
  return indices;
}

export function listOf(indices: Float64Array): IndexMap {
  return addon().listMap(addon().copyNumbers(indices));
}

export function checkWeight(name: string, value: unknown): number {
  if (typeof value !== 'number') throw wrongType(name, 'a number', value);
  if (value >= 0 && value < Infinity) return value;
  throw new RangeError(expectation(name, 'a finite number of at least 0', value));
}

export function checkTotalWeight(total: number): void {
  if (!(total > 0 && total < Infinity))
    throw new RangeError(expectation('the sum of the weights', 'a finite number above 0', total));
}

/** Samples' weights, ready to be drawn by. */
export interface Weights {
  totals: Numbers;
  digest: string;
}

export function checkWeights(value: unknown, length: number): Weights {
  const weights = checkArrayLike('weights', 'an array with a number for each sample', value);
  if (weights.length !== length)
    throw new RangeError(expectation('the length of weights', `the source's, ${length}`, weights.length));
  const totals = new Float64Array(length);
  let total = 0;
  for (let i = 0; i < length; i++) {
    const weight = weights[i];
    const isPlain = typeof weight === 'number' && weight >= 0 && weight < Infinity;
    total += isPlain ? weight : checkWeight(`weights[${i}]`, weight);
    totals[i] = total;
  }
  checkTotalWeight(total);
  return { totals: addon().copyNumbers(totals), digest: digest(totals) };
}

/** Whole numbers that add up to `total`, in proportion to `weights`. The largest remainders are rounded up. */
export function apportion(total: number, weights: readonly number[]): number[] {
  const whole = sum(weights);
  const shares = weights.map((weight) => {
    const exact = total * (weight / whole);
    return { weight, count: Math.floor(exact), remainder: exact % 1 };
  });
  const neediest = shares.filter(({ weight }) => weight > 0).sort((a, b) => b.remainder - a.remainder);
  // Rounding errors in a huge total can leave any small difference, of either sign.
  let missing = total - sum(shares.map(({ count }) => count));
  while (missing !== 0) {
    for (const share of neediest) {
      const change = missing < 0 && share.count === 0 ? 0 : Math.sign(missing);
      share.count += change;
      missing -= change;
    }
  }
  return shares.map(({ count }) => count);
}
