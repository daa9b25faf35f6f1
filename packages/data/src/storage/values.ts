import { addon } from '#native';
import { type DType, expectation, wrongType } from '#support';

/** The bytes of one value of `dtype`. Only a float may be rounded. */
export function encodeValue(name: string, value: unknown, dtype: DType): Uint8Array {
  if (typeof value !== 'number' && typeof value !== 'bigint')
    throw wrongType(name, 'a number or a bigint', value);
  const [source, array] =
    typeof value === 'number'
      ? ['f64', Float64Array.of(value)]
      : value < 0n
        ? ['i64', BigInt64Array.of(value)]
        : ['u64', BigUint64Array.of(value)];
  const bytes = Object.is(array[0], value) && addon().encodeValue(dtype, array, source);
  if (!bytes) throw new RangeError(expectation(name, `a value that ${dtype} can hold`, value));
  return bytes;
}
