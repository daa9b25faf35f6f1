import { types } from 'node:util';
import {
  type ArrayOf,
  checkChoice,
  checkShape,
  createArray,
  type DType,
  dtypes,
  finishAll,
  GpuError,
  isArrayOf,
  isObject,
  show,
  type TypedArray,
  wrongType,
} from '#support';

/** The dtype and shape of one field of one sample. A scalar has the shape `[]`. */
export interface Field<D extends DType = DType> {
  /** The type of its values. */
  readonly dtype: D;
  /** The size of each axis, outermost first. */
  readonly shape: readonly number[];
  /** For a table's times and durations, what one step is. Timestamps and dates count from the start of 1970. */
  readonly unit?: TimeUnit;
}

/** Days, seconds, or a fraction of a second. */
export type TimeUnit = 'd' | 's' | 'ms' | 'us' | 'ns';

/** A field whose first axis varies from sample to sample. A batch pads it to its longest row. */
export interface ListField<D extends DType = DType> {
  /** The type of its values. */
  readonly dtype: D;
  /** `null`, and then the shape of one item. */
  readonly shape: readonly [null, ...number[]];
  /** As for {@link Field.unit}. */
  readonly unit?: TimeUnit;
}

/** A field of strings or of bytes, which a batch has in `extra`. */
export interface ExtraField<Kind extends 'string' | 'bytes' = 'string' | 'bytes'> {
  /** A sample's value is a string, or a `Uint8Array`. */
  readonly dtype: Kind;
  /** It has no axes. */
  readonly shape: readonly [];
}

/** A field with a list of strings in each sample, which a batch has in `extra`. */
export interface TextListField {
  /** A sample's value is an array of strings. */
  readonly dtype: 'string';
  /** The lists vary in length. */
  readonly shape: readonly [null];
}

/** A list of strings is stored as one row of bytes, with this after each string. UTF-8 never has it. */
export const TEXT_END = 0xff;

/** A field of any kind. */
export type AnyField = Field | ListField | ExtraField | TextListField;

/** A field whose rows vary in size. */
export type VaryingField = Exclude<AnyField, Field>;

/** Fields of any kind, by name. */
export type AnyFields = Readonly<Record<string, AnyField>>;

/** The fields of a sample, by name, if all are of a fixed size. */
export type Fields = Readonly<Record<string, Field>>;

/** Values in host memory with the shape that they fill, in row-major order. */
export interface HostArray<D extends DType = DType> {
  /** The values. */
  data: ArrayOf<D>;
  /** The size of each axis, outermost first. */
  shape: readonly number[];
}

export function isList(field: AnyField): field is ListField {
  return field.shape[0] === null && !isExtra(field);
}

export function isExtra(field: AnyField): field is ExtraField | TextListField {
  return field.dtype === 'string' || field.dtype === 'bytes';
}

export function isFixed(field: AnyField): field is Field {
  return !isList(field) && !isExtra(field);
}

/** One item of a row whose size varies. */
export function itemOf(field: VaryingField): Field {
  return isList(field)
    ? { dtype: field.dtype, shape: field.shape.slice(1) as number[] }
    : { dtype: 'u8', shape: [] };
}

/** The fields that pass a test. */
export function fieldsWhere<Kind extends AnyField>(
  fields: AnyFields,
  test: (field: AnyField) => field is Kind,
): Record<string, Kind> {
  return Object.fromEntries(
    Object.entries(fields).filter((entry): entry is [string, Kind] => test(entry[1])),
  );
}

const FIELD_DTYPES = [...(Object.keys(dtypes) as DType[]), 'string', 'bytes'] as const;

/** A checked copy of the description of a field. */
export function checkField(name: string, field: unknown): AnyField {
  if (!isObject(field)) throw wrongType(name, '{ dtype, shape }', field);
  const dtype = checkChoice(`${name}.dtype`, field.dtype, FIELD_DTYPES);
  const varies = Array.isArray(field.shape) && field.shape[0] === null;
  const shape = checkShape(`${name}.shape`, varies ? (field.shape as unknown[]).with(0, 1) : field.shape);
  if (dtype === 'string' && varies && shape.length === 1) return { dtype, shape: [null] };
  if (dtype === 'string' || dtype === 'bytes') {
    if (shape.length > 0) throw wrongType(`${name}.shape`, `[], since its dtype is ${dtype}`, field.shape);
    return { dtype, shape: [] };
  }
  if (!varies) return { dtype, shape };
  if (elementCount(shape) === 0) throw wrongType(`${name}.shape`, 'that of items with values', field.shape);
  return { dtype, shape: [null, ...shape.slice(1)] };
}

/** The bytes of a zero. */
export function zeroOf(dtype: DType): Uint8Array {
  return new Uint8Array(dtypes[dtype].bytes);
}

export function elementCount(shape: readonly number[]): number {
  return shape.reduce((count, size) => count * size, 1);
}

export function byteLengthOf({ dtype, shape }: Field): number {
  return elementCount(shape) * dtypes[dtype].bytes;
}

export function describeField(field: AnyField): string {
  return isExtra(field) && field.shape.length === 0 ? field.dtype : `${field.dtype} ${show(field.shape)}`;
}

export function describeFields(fields: AnyFields): string {
  const describe = (field: AnyField) =>
    isExtra(field) && field.shape.length === 0
      ? field.dtype
      : `${field.dtype}[${field.shape.map(String).join(', ')}]`;
  return Object.entries(fields)
    .map(([name, field]) => `${name}: ${describe(field)}`)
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

/** Maps the values of a record side by side, with {@link finishAll}. `change` must reject, and never throw. */
export async function mapValuesAsync<T, U>(
  record: Readonly<Record<string, T>>,
  change: (value: T, name: string) => Promise<U>,
): Promise<Record<string, U>> {
  const work = mapValues(record, change);
  const values = await finishAll(Object.values(work));
  let next = 0;
  return mapValues(work, () => values[next++] as U);
}
