import { types } from 'node:util';
import {
  type ArrayOf,
  createArray,
  type DType,
  dtypes,
  GpuError,
  isArrayOf,
  show,
  type TypedArray,
} from '#support';

/** The dtype and shape of one field of one sample. A scalar has the shape `[]`. */
export interface Field<D extends DType = DType> {
  readonly dtype: D;
  readonly shape: readonly number[];
}

/** The fields of a sample, by name. */
export type Fields = Readonly<Record<string, Field>>;

/** Values in host memory with the shape that they fill, in row-major order. */
export interface HostArray<D extends DType = DType> {
  data: ArrayOf<D>;
  shape: readonly number[];
}

export function elementCount(shape: readonly number[]): number {
  return shape.reduce((count, size) => count * size, 1);
}

export function byteLengthOf({ dtype, shape }: Field): number {
  return elementCount(shape) * dtypes[dtype].bytes;
}

export function describeField({ dtype, shape }: Field): string {
  return `${dtype} ${show(shape)}`;
}

export function describeFields(fields: Fields): string {
  return Object.entries(fields)
    .map(([name, { dtype, shape }]) => `${name}: ${dtype}[${shape.join(', ')}]`)
    .join(', ');
}

/** Zeroed host memory for a shape. */
export function allocateArray(field: Field): TypedArray {
  try {
    return createArray(field.dtype, elementCount(field.shape));
  } catch (cause) {
    throw new GpuError('OUT_OF_MEMORY', `Cannot allocate a typed array of ${describeField(field)}`, {
      cause,
    });
  }
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** The dtypes whose values a typed array can hold, the plainest first. Empty for anything else. */
export function dtypesOf(value: unknown): DType[] {
  if (!types.isTypedArray(value)) return [];
  return (Object.keys(dtypes) as DType[]).filter((dtype) => isArrayOf(dtype, value));
}

export function mapValues<T, U>(
  record: Readonly<Record<string, T>>,
  change: (value: T, name: string) => U,
): Record<string, U> {
  const result: Record<string, U> = {};
  for (const name of Object.keys(record)) {
    const value = change(record[name] as T, name);
    // Assigning to this name would set the prototype.
    if (name === '__proto__')
      Object.defineProperty(result, name, { value, enumerable: true, writable: true });
    else result[name] = value;
  }
  return result;
}

export function sum(numbers: Iterable<number>): number {
  let total = 0;
  for (const number of numbers) total += number;
  return total;
}
