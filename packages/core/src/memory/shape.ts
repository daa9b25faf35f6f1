import { checkDType, checkInteger, checkShape, type DType, dtypes, expectation, wrongType } from '#support';

/** A length, or the size of each axis, outermost first. */
export type Shape = number | readonly number[];

const MAX_BYTES = 2 ** 48;

/** A checked dtype and shape, with what follows from them. */
export interface Format {
  readonly dtype: DType;
  /** Left as a number for one axis, since most buffers are never asked for their shape. */
  readonly shape: Shape;
  readonly length: number;
  readonly byteLength: number;
}

export function formatOf(dtype: DType, shape: Shape): Format {
  checkDType('dtype', dtype);
  if (typeof shape === 'number') return checked(dtype, shape, checkInteger('the length', shape, 0));
  if (!Array.isArray(shape)) throw wrongType('shape', 'a length or an array of sizes', shape);
  const sizes = checkShape('shape', shape);
  return checked(dtype, Object.freeze(sizes), sizes.includes(0) ? 0 : sizes.reduce((a, b) => a * b, 1));
}

function checked(dtype: DType, shape: Shape, length: number): Format {
  const byteLength = length * dtypes[dtype].bytes;
  if (byteLength > MAX_BYTES)
    throw new RangeError(expectation('the size', `at most ${MAX_BYTES} bytes`, byteLength));
  return { dtype, shape, length, byteLength };
}
