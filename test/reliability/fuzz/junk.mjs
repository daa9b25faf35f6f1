import { inspect } from 'node:util';

/** Thrown by the junk's own getters and functions. The library may pass it on. */
export class JunkError extends Error {}

function explode() {
  throw new JunkError();
}

function detached() {
  const array = new Uint32Array(4);
  structuredClone(array.buffer, { transfer: [array.buffer] });
  return array;
}

/** An array whose properties claim more memory than it has. */
function overstated() {
  const [length, byteLength] = [{ value: 4 }, { value: 16 }];
  return Object.defineProperties(new Uint32Array(0), { length, byteLength });
}

const PLAIN = [
  ...[undefined, null, true, false, Symbol('junk')],
  ...[0, -0, -1, 1, 3, 0.5, -(2 ** 31) - 1, 2 ** 53, 1e300, Number.NaN, Number.POSITIVE_INFINITY],
  ...[0n, -1n, 2n ** 64n],
  ...['', '4', 'junk', 'u8', 'f64*', '__proto__', 'constructor', 'a\0b', '\ud800', 'x'.repeat(70_000)],
];

const MADE = [
  () => [],
  () => [undefined],
  () => [1, 1, 1, 1],
  () => [-1, -1],
  () => [2 ** 32, 2 ** 32, 2 ** 32],
  () => new Array(4),
  () => ({}),
  () => ({ length: 4, byteLength: 16 }),
  () => Object.create(null),
  () => new Proxy({}, { get: explode }),
  () => new Map(),
  () => () => {},
  () => explode,
  () => Promise.resolve(),
  () => AbortSignal.abort(new JunkError()),
  () => new ArrayBuffer(16),
  () => new DataView(new ArrayBuffer(16)),
  () => Buffer.from('\x7fELF\x02\x01\x01'),
  () => new Uint8Array(3),
  () => new Uint32Array(5),
  () => new Float32Array(4),
  () => new BigInt64Array(2),
  detached,
  overstated,
];

/** Wrong values: plain ones, and the library's own objects in the wrong place, closed or of another device. */
export function junkValues({ open, closed, foreign }) {
  const objects = [open, closed, foreign].flatMap((world) => Object.values(world));
  return [...PLAIN, ...MADE.map((make) => make()), ...objects];
}

const isPlain = (value) =>
  Array.isArray(value) || (value instanceof Object && Object.getPrototypeOf(value) === Object.prototype);

/** The path to every value inside nested arrays and option objects. */
export function pathsIn(value) {
  if (!isPlain(value)) return [];
  return Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((rest) => [key, ...rest])]);
}

export function replaceAt(value, [key, ...rest], replacement) {
  const copy = Array.isArray(value) ? [...value] : { ...value };
  copy[key] = rest.length === 0 ? replacement : replaceAt(value[key], rest, replacement);
  return copy;
}

export function describe(value) {
  return inspect(value, { depth: value instanceof Object && !isPlain(value) ? -1 : 0, maxStringLength: 12 });
}
