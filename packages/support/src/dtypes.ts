import { types } from 'node:util';
import { checkChoice, wrongType } from './checks.js';
import { expectation } from './errors.js';

/** Each element type's size in bytes, and the typed array that holds it on the host. */
export const dtypes = Object.freeze({
  u8: { bytes: 1, Array: Uint8Array },
  i8: { bytes: 1, Array: Int8Array },
  u16: { bytes: 2, Array: Uint16Array },
  i16: { bytes: 2, Array: Int16Array },
  u32: { bytes: 4, Array: Uint32Array },
  i32: { bytes: 4, Array: Int32Array },
  u64: { bytes: 8, Array: BigUint64Array },
  i64: { bytes: 8, Array: BigInt64Array },
  f16: { bytes: 2, Array: Uint16Array },
  bf16: { bytes: 2, Array: Uint16Array },
  f32: { bytes: 4, Array: Float32Array },
  f64: { bytes: 8, Array: Float64Array },
} as const);

/** The element type of a buffer or of a scalar argument. */
export type DType = keyof typeof dtypes;

/** The typed array that holds elements of type `D` on the host. */
export type ArrayOf<D extends DType> = (typeof dtypes)[D]['Array']['prototype'];

/** A typed array of any element type. */
export type TypedArray = ArrayOf<DType>;

/** One value of type `D`. The 64-bit integers take a bigint or a safe integer. */
export type ScalarOf<D extends DType> = D extends 'u64' | 'i64' ? bigint | number : number;

export function isDType(value: unknown): value is DType {
  return typeof value === 'string' && Object.hasOwn(dtypes, value);
}

export function checkDType(name: string, value: unknown): DType {
  return isDType(value) ? value : checkChoice(name, value, Object.keys(dtypes) as DType[]);
}

export function createArray<D extends DType>(
  dtype: D,
  source: number | ArrayBufferLike | TypedArray,
  byteOffset?: number,
  length?: number,
): ArrayOf<D> {
  return new (dtypes[dtype].Array as new (...from: unknown[]) => ArrayOf<D>)(source, byteOffset, length);
}

const ALSO_ACCEPTED: Partial<Record<DType, string>> = { u8: 'Uint8ClampedArray', f16: 'Float16Array' };

/** Goes by the array's tag, so that one from another realm passes. */
export function isArrayOf(dtype: DType, value: unknown): value is TypedArray {
  if (!types.isTypedArray(value)) return false;
  const tag: string = value[Symbol.toStringTag];
  return tag === dtypes[dtype].Array.name || tag === ALSO_ACCEPTED[dtype];
}

/** Checks that `value` is a live typed array with exactly the buffer's type and length. */
export function checkArrayFor(name: string, value: unknown, dtype: DType, length: number): TypedArray {
  if (!isArrayOf(dtype, value)) {
    throw wrongType(name, `a ${dtypes[dtype].Array.name}, for dtype ${dtype}`, value);
  }
  if (value.length === 0) {
    try {
      value.at(0); // Throws only for an array that has lost its memory.
    } catch {
      throw new TypeError(`The memory of ${name} was detached or transferred`);
    }
  }
  if (value.length !== length) {
    throw new RangeError(expectation(`the length of ${name}`, `the buffer's, ${length}`, value.length));
  }
  return value;
}

export const isFloat = (dtype: string): boolean => dtype.includes('f');
