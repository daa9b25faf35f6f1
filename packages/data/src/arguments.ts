import { inspect } from 'node:util';
import { type DType, dtypes } from 'gpu-streams';

/** A short, one-line rendering of a value for an error message, with any text escaped. */
export function show(value: unknown): string {
  return inspect(value, {
    depth: 1,
    maxArrayLength: 8,
    maxStringLength: 200,
    breakLength: Infinity,
    compact: true,
  });
}

/** The message of whatever was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function wrongType(name: string, wanted: string, got: unknown): TypeError {
  return new TypeError(`Expected ${name} to be ${wanted}, but got ${show(got)}`);
}

export function isObject(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === 'object' && value !== null;
}

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && Number(value) >= 0;
}

export function checkInteger(
  name: string,
  value: unknown,
  min: number,
  max = Number.MAX_SAFE_INTEGER,
): number {
  const wanted = `an integer ${max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`}`;
  if (typeof value !== 'number') throw wrongType(name, wanted, value);
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw new RangeError(wrongType(name, wanted, value).message);
}

export function checkChoice<const T>(name: string, value: unknown, choices: readonly T[]): T {
  const choice = choices.find((candidate) => candidate === value);
  if (choice === undefined) throw wrongType(name, `one of ${choices.map(show).join(', ')}`, value);
  return choice;
}

export function checkDType(name: string, value: unknown): DType {
  return checkChoice(name, value, Object.keys(dtypes) as DType[]);
}

export function checkShape(name: string, value: unknown): number[] {
  if (!Array.isArray(value)) throw wrongType(name, 'an array of sizes', value);
  return Array.from(value, (size, axis) => checkInteger(`${name}[${axis}]`, size, 0));
}

/** Refuses anything but an object, and any key that would otherwise be ignored, such as a misspelt one. */
export function checkKeys(name: string, value: unknown, known: readonly string[]): void {
  if (!isObject(value)) throw wrongType(name, 'an object', value);
  for (const [key, entry] of Object.entries(value)) {
    if (entry !== undefined && !known.includes(key)) {
      throw new TypeError(`Unexpected ${show(key)} in ${name}, which can have ${known.join(', ')}`);
    }
  }
}
