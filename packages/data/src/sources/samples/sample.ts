import { types } from 'node:util';
import { dtypes, isArrayOf, isObject, show, type TypedArray, wrongType } from '#support';
import {
  type AnyFields,
  allocateArray,
  bytesOf,
  checkField,
  describeField,
  type ExtraField,
  elementCount,
  type Field,
  fieldsWhere,
  isExtra,
  isList,
  itemOf,
  type ListField,
  mapValues,
  type TextListField,
} from '../../storage/fields.js';

/** A value for each declared field, and anything else that the user's code gave. */
export type Sample = Record<string, unknown>;

export function checkFields(fields: unknown): AnyFields {
  if (!isObject(fields) || Array.isArray(fields))
    throw wrongType('fields', 'a { dtype, shape } per name', fields);
  return mapValues(fields, (field, name) => checkField(`fields.${name}`, field));
}

export function checkSample(sample: unknown, index: number): Sample {
  if (!isObject(sample)) throw wrongType(`sample ${index}`, 'an object with a value for each field', sample);
  return sample;
}

/** Checks the values of one field, and puts them into rows of typed arrays. */
export class FieldWriter {
  readonly name: string;
  readonly field: Field | ListField;
  /** A row, or one item of a list. */
  readonly unit: Field;
  /** Values in a unit. */
  readonly width: number;
  readonly #Array: new (
    length: number,
  ) => TypedArray;
  readonly #isFloat: boolean;
  readonly #isBig: boolean;
  /** JavaScript has no 16-bit floats, so plain numbers would be taken for bit patterns. */
  readonly #takesNumbers: boolean;

  constructor(name: string, field: Field | ListField) {
    this.name = name;
    this.field = field;
    this.unit = isList(field) ? itemOf(field) : field;
    this.width = elementCount(this.unit.shape);
    this.#Array = dtypes[field.dtype].Array;
    this.#isFloat = field.dtype.startsWith('f');
    this.#isBig = field.dtype === 'u64' || field.dtype === 'i64';
    this.#takesNumbers = !field.dtype.endsWith('f16');
  }

  /** Writes a fixed field of the sample with the index `index`. One that does not fit may leave part of the row written. */
  write(target: TypedArray, row: number, sample: Sample, index: number): void {
    const value = sample[this.name];
    const start = row * this.width;
    if (value instanceof this.#Array && value.length === this.width) {
      (target as Uint8Array).set(value as Uint8Array, start);
    } else if (typeof value === 'number' && this.width === 1 && this.#takesNumbers) {
      this.#store(target, start, value, index);
    } else if (isArrayOf(this.field.dtype, value)) {
      this.#checkLength(value.length, index);
      bytesOf(target).set(bytesOf(value), start * target.BYTES_PER_ELEMENT);
    } else {
      if (!this.#takesNumbers || !(Array.isArray(value) || isScalar(value)))
        throw this.#notAnArray(sample, index);
      const isFlat = Array.isArray(value) && !Array.isArray(value[0]) && value.length === this.width;
      const values = isFlat ? value : [value].flat(this.field.shape.length + 1);
      this.#checkLength(values.length, index);
      for (let i = 0; i < values.length; i++) this.#store(target, start + i, values[i], index);
    }
  }

  /** This field of a sample, in a new typed array. */
  copy(sample: Sample, index: number): TypedArray {
    const { field, unit, name } = this;
    if (!isList(field)) {
      const row = allocateArray(field);
      this.write(row, 0, sample, index);
      return row;
    }
    const value = sample[name];
    const isTyped = isArrayOf(field.dtype, value);
    if (!isTyped && !(this.#takesNumbers && Array.isArray(value))) throw this.#notAnArray(sample, index);
    const values =
      Array.isArray(value) && Array.isArray(value[0])
        ? value.flat(unit.shape.length)
        : (value as ArrayLike<unknown>);
    if (values.length % this.width !== 0) {
      const wanted = `whole items of ${show(unit.shape)}`;
      throw new RangeError(
        `Expected ${name} of sample ${index} to have ${wanted}, but got ${values.length} values`,
      );
    }
    const row = allocateArray({ dtype: field.dtype, shape: [values.length] });
    if (isTyped) bytesOf(row).set(bytesOf(value));
    else for (let i = 0; i < values.length; i++) this.#store(row, i, values[i], index);
    return row;
  }

  /** Only floats may be rounded. */
  #store(target: TypedArray, at: number, value: unknown, index: number): void {
    if (isScalar(value) && (this.#isFloat || Number.isInteger(Number(value)))) {
      const converted = this.#isBig ? BigInt(value) : Number(value);
      target[at] = converted;
      if (this.#isFloat || target[at] === converted) return;
    }
    throw wrongType(`${this.name} of sample ${index}`, `a value of ${this.field.dtype}`, value);
  }

  #checkLength(length: number, index: number): void {
    if (length === this.width) return;
    const wanted = `the ${this.width} values of ${show(this.field.shape)}`;
    throw new RangeError(`Expected ${this.name} of sample ${index} to have ${wanted}, but got ${length}`);
  }

  #notAnArray(sample: Sample, index: number): TypeError {
    const wanted = `a ${this.#Array.name} for ${describeField(this.field)}`;
    const error = wrongType(`${this.name} of sample ${index}`, wanted, sample[this.name]);
    if (this.name in sample) return error;
    return new TypeError(`${error.message}; the sample has ${show(Object.keys(sample))}`);
  }
}

function isScalar(value: unknown): value is number | bigint | boolean {
  return typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean';
}

/** The fields of strings and bytes, which go to a batch's `extra`. */
export class Extras {
  readonly names: readonly string[];
  readonly #fields: [string, ExtraField | TextListField][];
  readonly #others: readonly string[];

  constructor(fields: AnyFields) {
    this.#fields = Object.entries(fieldsWhere(fields, isExtra));
    this.names = this.#fields.map(([name]) => name);
    this.#others = Object.keys(fields).filter((name) => !this.names.includes(name));
  }

  /** The sample, with each of these fields checked, and its bytes copied. */
  check(given: unknown, index: number): unknown {
    if (this.names.length === 0) return given;
    const sample = checkSample(given, index);
    const own = { ...sample };
    for (const [name, { dtype, shape }] of this.#fields) {
      const value = sample[name];
      const [wanted, isRight] =
        shape.length > 0
          ? ['an array of strings', Array.isArray(value) && value.every((text) => typeof text === 'string')]
          : dtype === 'string'
            ? ['a string', typeof value === 'string']
            : ['a Uint8Array', isArrayOf('u8', value)];
      if (!isRight) throw wrongType(`${name} of sample ${index}`, wanted, value);
      own[name] = copyIfArray(value);
    }
    // A declared field may be a getter of the sample's class.
    for (const name of this.#others) if (name in sample) own[name] = sample[name];
    return own;
  }
}

/** Strings and bytes have none, since they go to a batch's `extra` as they are. */
export function writersOf(fields: AnyFields): FieldWriter[] {
  return Object.entries(fields).flatMap(([name, field]) =>
    isExtra(field) ? [] : new FieldWriter(name, field),
  );
}

/**
 * Copies a sample, so that its source may reuse its arrays. With `writers`, each declared field is checked and
 * becomes a typed array; without, as for `collate`, the sample keeps its form.
 */
export function copySample(
  given: unknown,
  index: number,
  writers: readonly FieldWriter[] | undefined,
): Sample {
  const sample = checkSample(given, index);
  if (!writers) return mapValues(sample, copyIfArray);
  const copy = { ...sample };
  for (const writer of writers) copy[writer.name] = writer.copy(sample, index);
  return copy;
}

function copyIfArray(value: unknown): unknown {
  if (Array.isArray(value)) return [...value];
  // Buffer's own slice does not copy.
  return types.isTypedArray(value) ? Uint8Array.prototype.slice.call(value) : value;
}
