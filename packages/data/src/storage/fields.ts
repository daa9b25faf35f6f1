import { type ArrayOf, type DType, dtypes, show, type TypedArray } from '#support';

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

/** Zeroed host memory for a shape. */
export function allocateArray({ dtype, shape }: Field): TypedArray {
  return new dtypes[dtype].Array(elementCount(shape));
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** The dtypes whose values a typed array can hold, the plainest first. Empty for anything else. */
export function dtypesOf(value: unknown): DType[] {
  if (!ArrayBuffer.isView(value)) return [];
  const tag = Reflect.get(value, Symbol.toStringTag);
  if (tag === 'Uint8ClampedArray') return ['u8'];
  if (tag === 'Uint16Array') return ['u16', 'f16', 'bf16'];
  return (Object.keys(dtypes) as DType[]).filter((dtype) => dtypes[dtype].Array.name === tag);
}

export function mapValues<T, U>(
  record: Readonly<Record<string, T>>,
  change: (value: T, name: string) => U,
): Record<string, U> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}
