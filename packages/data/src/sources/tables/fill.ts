import { types } from 'node:util';
import type { FileColumn } from '../../formats/tables/schema.js';
import { type AnyField, isExtra } from '../../storage/fields.js';
import { encodeValue } from '../../storage/values.js';
import type { NullValue } from './options.js';

/** The type of a column that has nothing but nulls and empty lists. */
export function itemFor(value: NullValue | undefined, { shape, cell }: FileColumn): FileColumn['item'] {
  if (shape.length === 0 && types.isUint8Array(value)) return 'bytes';
  if (shape.length === 0 && (typeof value === 'string' || (value === undefined && cell !== undefined)))
    return 'string';
  if (typeof value === 'boolean') return 'bool';
  return typeof value === 'number' && !Number.isInteger(value) ? 'f64' : 'i64';
}

/** The bytes that stand for a null value in a field, or undefined if it cannot hold the value. */
export function fillOf(value: NullValue, field: AnyField): Uint8Array | undefined {
  if (typeof value === 'string') return isExtra(field) ? new TextEncoder().encode(value) : undefined;
  if (types.isUint8Array(value)) return field.dtype === 'bytes' ? Uint8Array.from(value) : undefined;
  if (typeof value === 'object') return undefined;
  if (isExtra(field)) return undefined;
  try {
    return encodeValue('nulls', typeof value === 'boolean' ? Number(value) : value, field.dtype);
  } catch {
    return undefined;
  }
}
