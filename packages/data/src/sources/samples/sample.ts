import { types } from 'node:util';
import {
  checkDType,
  checkShape,
  dtypes,
  isArrayOf,
  isObject,
  show,
  type TypedArray,
  wrongType,
} from '#support';
import {
  allocateArray,
  bytesOf,
  describeField,
  elementCount,
  type Field,
  type Fields,
  mapValues,
} from '../../storage/fields.js';

/** A value for each declared field, and anything else that the user's code gave. */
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

export function checkSample(sample: unknown, index: number): Sample {
  if (!isObject(sample)) throw wrongType(`sample ${index}`, 'an object with a value for each field', sample);
  return sample;
}

/** Checks the values of one field, and puts them into rows of typed arrays. */
export class FieldWriter {
  readonly name: string;
  readonly field: Field;
  /** Values in a row. */
  readonly width: number;
  readonly #Array: new (
    length: number,
  ) => TypedArray;
  readonly #isFloat: boolean;
  readonly #isBig: boolean;
  /** JavaScript has no 16-bit floats, so plain numbers would be taken for bit patterns. */
  readonly #takesNumbers: boolean;

  constructor(name: string, field: Field) {
    this.name = name;
    this.field = field;
    this.width = elementCount(field.shape);
    this.#Array = dtypes[field.dtype].Array;
    this.#isFloat = field.dtype.startsWith('f');
    this.#isBig = field.dtype === 'u64' || field.dtype === 'i64';
    this.#takesNumbers = !field.dtype.endsWith('f16');
  }

  /** Writes this field of the sample with the index `index`. One that does not fit may leave part of the row written. */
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

export function writersOf(fields: Fields): FieldWriter[] {
  return Object.entries(fields).map(([name, field]) => new FieldWriter(name, field));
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
  for (const writer of writers) {
    const row = allocateArray(writer.field);
    writer.write(row, 0, sample, index);
    copy[writer.name] = row;
  }
  return copy;
}

function copyIfArray(value: unknown): unknown {
  if (Array.isArray(value)) return [...value];
  // Buffer's own slice does not copy.
  return types.isTypedArray(value) ? Uint8Array.prototype.slice.call(value) : value;
}
