import { isObject, wrongType } from './checks.js';
import { show } from './errors.js';

const NO_OPTIONS = Object.freeze({});
/** A program that makes up keys must not fill the memory or the console. */
const MAX_WARNINGS = 256;
const warned = new Set<string>();

function warnOnce(message: string): void {
  if (warned.has(message) || warned.size >= MAX_WARNINGS) return;
  warned.add(message);
  process.emitWarning(message, { type: 'GpuStreamsWarning', code: 'GPU_STREAMS_UNKNOWN_OPTION' });
}

/** True for an object literal of any realm. */
function isPlain(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

function warnOfIgnored(operation: string, options: Record<string, unknown>, known: readonly string[]): void {
  if (!isPlain(options)) {
    // An instance may have other fields for its own reasons, as the context of a pool's job has.
    if (known.some((key) => key in options)) return;
    const kind = options.constructor?.name ?? 'object';
    warnOnce(`${operation} ignores the ${kind} given as its options, which are { ${known.join(', ')} }`);
    return;
  }
  for (const key in options) {
    if (known.includes(key) || options[key] === undefined) continue;
    const meant = known.find((candidate) => candidate.toLowerCase() === key.toLowerCase());
    const advice = meant ? `Did you mean ${meant}?` : `Its options are { ${known.join(', ')} }`;
    warnOnce(`${operation} ignores the unknown option ${show(key)}. ${advice}`);
  }
}

/**
 * Checks the options argument of `operation`. A key that is not `known` gets one process warning, and no error,
 * because programs that pass one have always run.
 */
export function checkOptions<T extends object>(
  operation: string,
  options: T | undefined,
  known: readonly string[],
  name = 'options',
): Partial<T> {
  if (options === undefined) return NO_OPTIONS;
  if (!isObject(options) || Array.isArray(options)) throw wrongType(name, 'an object', options);
  warnOfIgnored(operation, options, known);
  return options;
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
