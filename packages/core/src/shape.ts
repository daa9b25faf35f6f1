import { checkDType, checkInteger, type DType, dtypes, expectation } from '#support';

/** A length, or the size of each axis, outermost first. */
export type Shape = number | readonly number[];

const MAX_AXES = 32;
const MAX_BYTES = 2 ** 48;

/** @internal A checked shape, with what follows from it. */
export interface Layout {
  /** Left as a number for one axis, since most buffers are never asked for their shape. */
  shape: Shape;
  length: number;
  byteLength: number;
}

/** @internal */
export function layoutOf(dtype: DType, shape: Shape): Layout {
  checkDType('dtype', dtype);
  if (typeof shape === 'number') {
    return checked(dtype, shape, checkInteger('the length', shape, 0, Number.MAX_SAFE_INTEGER));
  }
  if (!Array.isArray(shape))
    throw new TypeError(expectation('shape', 'a length or an array of sizes', shape));
  checkInteger('the number of axes', shape.length, 0, MAX_AXES);
  const sizes = Array.from(shape, (size) =>
    checkInteger('each size of a shape', size, 0, Number.MAX_SAFE_INTEGER),
  );
  return checked(dtype, Object.freeze(sizes), sizes.includes(0) ? 0 : sizes.reduce((a, b) => a * b, 1));
}

function checked(dtype: DType, shape: Shape, length: number): Layout {
  const byteLength = length * dtypes[dtype].bytes;
  if (byteLength > MAX_BYTES)
    throw new RangeError(expectation('the size', `at most ${MAX_BYTES} bytes`, byteLength));
  return { shape, length, byteLength };
}
