import { checkDType, checkShape, dtypes, isObject, show, type TypedArray, wrongType } from '#support';
import {
  allocateArray,
  describeField,
  dtypesOf,
  elementCount,
  type Field,
  type Fields,
  mapValues,
} from '../storage/fields.js';

/** A sample whose typed arrays are the loader's own copies. */
export type Sample = Record<string, unknown>;

export function checkFields(fields: unknown): Fields {
  if (!isObject(fields) || Array.isArray(fields))
    throw wrongType('fields', 'a { dtype, shape } per name', fields);
  return mapValues(fields, (field, name) => {
    if (!isObject(field)) throw wrongType(`fields.${name}`, '{ dtype, shape }', field);
    return {
      dtype: checkDType(`fields.${name}.dtype`, field.dtype),
      shape: checkShape(`fields.${name}.shape`, field.shape),
    };
  });
}

/**
 * Copies a sample, so that its source may reuse its arrays. With `fields`, each of them is checked and becomes
 * a typed array; without, as for `collate`, the sample keeps its form.
 */
export function copySample(sample: unknown, index: number, fields: Fields | undefined): Sample {
  if (!isObject(sample)) throw wrongType(`sample ${index}`, 'an object with a value for each field', sample);
  if (!fields) return mapValues(sample, copyIfArray);
  return {
    ...sample,
    ...mapValues(fields, (field, name) => toRow(sample[name], field, `${name} of sample ${index}`)),
  };
}

function copyIfArray(value: unknown): unknown {
  if (Array.isArray(value)) return [...value];
  // Buffer's own slice does not copy.
  return dtypesOf(value).length > 0 ? Uint8Array.prototype.slice.call(value) : value;
}

function toRow(value: unknown, field: Field, name: string): TypedArray {
  const { dtype, shape } = field;
  const isTyped = dtypesOf(value).includes(dtype);
  // JavaScript has no 16-bit floats, so plain numbers would be taken for bit patterns.
  if (!isTyped && (!isPlain(value) || dtype.endsWith('f16'))) {
    throw wrongType(name, `a ${dtypes[dtype].Array.name} for ${describeField(field)}`, value);
  }
  const values = isTyped ? (value as TypedArray) : [value].flat(shape.length + 1);
  if (values.length !== elementCount(shape)) {
    throw new RangeError(
      `Expected ${name} to have the ${elementCount(shape)} values of ${show(shape)}, but got ${values.length}`,
    );
  }
  if (isTyped) return copyIfArray(value) as TypedArray;
  const row = allocateArray(field);
  for (let i = 0; i < values.length; i++) {
    if (!store(row, i, values[i], dtype.startsWith('f')))
      throw wrongType(name, `a value of ${dtype}`, values[i]);
  }
  return row;
}

function isPlain(value: unknown): boolean {
  return Array.isArray(value) || ['number', 'bigint', 'boolean'].includes(typeof value);
}

/** False unless the array can hold `value`. Only floats may be rounded. */
function store(row: TypedArray, i: number, value: unknown, rounds: boolean): boolean {
  if (!isPlain(value) || Array.isArray(value)) return false;
  if (!rounds && !Number.isInteger(Number(value))) return false;
  const converted = typeof row[i] === 'bigint' ? BigInt(value as number) : Number(value);
  Reflect.set(row, i, converted);
  return rounds || row[i] === converted;
}
