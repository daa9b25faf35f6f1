import { expectation, show } from './errors.js';

/** The most axes that a buffer or a data set's field may have. It is NumPy's limit. */
export const MAX_AXES = 64;

export function isObject(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === 'object' && value !== null;
}

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && Number(value) >= 0;
}

/** The error for an argument of the wrong kind. */
export function wrongType(name: string, wanted: string, got: unknown): TypeError {
  return new TypeError(expectation(name, wanted, got));
}

export function checkNumber(name: string, value: unknown): number {
  if (typeof value !== 'number') throw wrongType(name, 'a number', value);
  return value;
}

export function checkInteger(
  name: string,
  value: unknown,
  min: number,
  max = Number.MAX_SAFE_INTEGER,
): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value;
  throw notAnInteger(name, value, min, max);
}

function notAnInteger(name: string, value: unknown, min: number, max: number): Error {
  if (typeof value !== 'number') return wrongType(name, 'a number', value);
  const isOpen = max === Number.MAX_SAFE_INTEGER && !(value > max);
  const range = isOpen ? `of at least ${min}` : `from ${min} to ${max}`;
  return new RangeError(expectation(name, `an integer ${range}`, value));
}

/** A copy of an array of sizes, one for each axis. */
export function checkShape(name: string, value: unknown): number[] {
  if (!Array.isArray(value)) throw wrongType(name, 'an array of sizes', value);
  const { length } = value;
  if (length > MAX_AXES) throw notAnInteger(`the number of axes of ${name}`, length, 0, MAX_AXES);
  const sizes: number[] = [];
  for (let axis = 0; axis < length; axis++) {
    const size = value[axis];
    sizes.push(isCount(size) ? size : checkInteger(`${name}[${axis}]`, size, 0));
  }
  return sizes;
}

/** A job's priority, which is any number but NaN. */
export function checkPriority(value: unknown): number {
  if (typeof value !== 'number' || Number.isNaN(value)) throw wrongType('priority', 'a number', value);
  return value;
}

export function checkFlag(name: string, value: unknown, fallback: boolean): boolean {
  if (value === undefined) return fallback;
  if (typeof value !== 'boolean') throw wrongType(name, 'a boolean', value);
  return value;
}

export function checkString(name: string, value: unknown): string {
  if (typeof value !== 'string') throw wrongType(name, 'a string', value);
  return value;
}

export function checkFunction<T>(name: string, value: T): T {
  if (typeof value !== 'function') throw wrongType(name, 'a function', value);
  return value;
}

export function checkOptionalFunction<T>(name: string, value: T): T {
  return value === undefined ? value : checkFunction(name, value);
}

export function checkArray<T>(name: string, value: readonly T[]): readonly T[] {
  if (!Array.isArray(value)) throw wrongType(name, 'an array', value);
  return value;
}

export function checkChoice<const T>(name: string, value: unknown, choices: readonly T[]): T {
  const choice = choices.find((candidate) => candidate === value);
  if (choice === undefined) throw wrongType(name, `one of ${choices.map(show).join(', ')}`, value);
  return choice;
}

/** Addresses fit in 53 bits on every supported platform, which lets them travel as plain numbers. */
export function checkHandle(name: string, value: unknown, min = 1n): bigint {
  if (typeof value !== 'bigint') throw wrongType(name, 'a bigint', value);
  if (value < min || value > Number.MAX_SAFE_INTEGER)
    throw new RangeError(expectation(name, 'an address', value));
  return value;
}
