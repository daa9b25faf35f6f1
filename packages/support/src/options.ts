import { closestMatch } from 'leven';
import { isObject, wrongType } from './checks.js';
import { show } from './errors.js';

const NO_OPTIONS = Object.freeze({});
/** No name of ours is longer, and comparing takes time in proportion to the length. */
const MAX_COMPARED = 64;

/** True for an object literal of any realm. */
function isPlain(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** The error for a key that `name` cannot have. It names the nearest of the `known` ones. */
export function unknownKey(name: string, key: string, known: readonly string[]): TypeError {
  const folded = known.map((candidate) => candidate.toLowerCase());
  const nearest = known[folded.indexOf(closestMatch(key.slice(0, MAX_COMPARED).toLowerCase(), folded) ?? '')];
  const advice = nearest
    ? `which can have ${known.join(', ')}. Did you mean ${nearest}?`
    : 'which must be empty';
  return new TypeError(`Unexpected ${show(key)} in ${name}, ${advice}`);
}

function firstUnknown(value: Record<string, unknown>, known: readonly string[]): string | undefined {
  for (const key in value) if (!known.includes(key) && value[key] !== undefined) return key;
  return undefined;
}

/** Refuses anything but an object, and any key that would otherwise be ignored, such as a misspelt one. */
export function checkKeys(name: string, value: unknown, known: readonly string[]): void {
  if (!isObject(value)) throw wrongType(name, 'an object', value);
  const key = firstUnknown(value, known);
  if (key !== undefined) throw unknownKey(name, key, known);
}

/** Like {@link checkKeys}, for the options argument of `operation`, which may be left out. */
export function checkOptions<T extends object>(
  operation: string,
  options: T | undefined,
  known: readonly string[],
  name = 'options',
): Partial<T> {
  if (options === undefined) return NO_OPTIONS;
  if (!isObject(options) || Array.isArray(options)) throw wrongType(name, 'an object', options);
  if (isPlain(options)) {
    const key = firstUnknown(options, known);
    if (key !== undefined) throw unknownKey(`the ${name} of ${operation}`, key, known);
  } else if (!known.some((key) => key in options)) {
    // An instance may have other fields for its own reasons, as the context of a pool's job has. One with none of
    // ours is a mistake, such as a signal that was not wrapped in { signal }.
    throw wrongType(`the ${name} of ${operation}`, `{ ${known.join(', ')} }`, options);
  }
  return options;
}
