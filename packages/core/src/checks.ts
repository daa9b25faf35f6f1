import { expectation } from './errors.js';

const NO_OPTIONS = Object.freeze({});

export function checkOptions<T extends object>(options: T | undefined, name = 'options'): Partial<T> {
  if (options === undefined) return NO_OPTIONS;
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new TypeError(expectation(name, 'an object', options));
  }
  return options;
}

export function checkInteger(name: string, value: unknown, min: number, max: number): number {
  if (typeof value !== 'number') throw new TypeError(expectation(name, 'a number', value));
  if (!(Number.isInteger(value) && value >= min && value <= max)) {
    throw new RangeError(expectation(name, `an integer from ${min} to ${max}`, value));
  }
  return value;
}

export function checkFlag(name: string, value: unknown, fallback: boolean): boolean {
  if (value === undefined) return fallback;
  if (typeof value !== 'boolean') throw new TypeError(expectation(name, 'a boolean', value));
  return value;
}

export function checkString(name: string, value: unknown): string {
  if (typeof value !== 'string') throw new TypeError(expectation(name, 'a string', value));
  return value;
}

export function checkFunction<T>(name: string, value: T): T {
  if (typeof value !== 'function') throw new TypeError(expectation(name, 'a function', value));
  return value;
}

export function checkArray<T>(name: string, value: readonly T[]): readonly T[] {
  if (!Array.isArray(value)) throw new TypeError(expectation(name, 'an array', value));
  return value;
}

export function checkChoice<T extends string>(name: string, value: unknown, choices: readonly T[]): T {
  const choice = choices.find((candidate) => candidate === value);
  if (choice === undefined) throw new TypeError(expectation(name, `one of ${choices.join(', ')}`, value));
  return choice;
}

/** Addresses fit in 53 bits on every supported platform, which lets them travel as plain numbers. */
export function checkHandle(name: string, value: unknown, min = 1n): bigint {
  if (typeof value !== 'bigint') throw new TypeError(expectation(name, 'a bigint', value));
  if (value < min || value > Number.MAX_SAFE_INTEGER)
    throw new RangeError(expectation(name, 'an address', value));
  return value;
}
