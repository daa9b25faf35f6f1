import type { TypedArray } from '#support';
import { bytesOf, elementCount } from '../../storage/fields.js';
import type { FileColumn } from './schema.js';

/** Reorders the values of tensors that lie end to end, in place, so that their axes come in the permutation's order. */
export function permute(values: TypedArray, { shape, permutation }: NonNullable<FileColumn['tensor']>): void {
  let sources = [0];
  for (const axis of permutation) {
    const stride = elementCount(shape.slice(axis + 1));
    sources = sources.flatMap((start) =>
      Array.from({ length: shape[axis] as number }, (_, i) => start + i * stride),
    );
  }
  const size = values.BYTES_PER_ELEMENT;
  const target = bytesOf(values);
  const stored = target.slice();
  for (let first = 0, at = 0; first < values.length; first += sources.length)
    for (const source of sources)
      for (let byte = 0; byte < size; byte++) target[at++] = stored[(first + source) * size + byte] as number;
}
