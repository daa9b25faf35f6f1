import { checkChoice, checkShape, type DType, show, type TypedArray, wrongType } from '#support';
import { dtypesOf, elementCount, type Field } from '../storage/fields.js';

/** Checks the user's `{ data, shape?, dtype? }`, and fills in its defaults. */
export function checkHostArray(
  name: string,
  array: { data?: unknown; shape?: unknown; dtype?: unknown },
): Field & { data: TypedArray } {
  const possible = dtypesOf(array.data);
  if (possible.length === 0) throw wrongType(`${name}.data`, 'a typed array', array.data);
  const data = array.data as TypedArray;
  const dtype: DType = checkChoice(`${name}.dtype`, array.dtype ?? possible[0], possible);
  const shape = checkShape(`${name}.shape`, array.shape ?? [data.length]);
  if (elementCount(shape) !== data.length)
    throw new RangeError(`The shape ${show(shape)} of ${name} does not fit its ${data.length} values`);
  return { dtype, shape, data };
}
