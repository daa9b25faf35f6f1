import { checkInteger, checkNumber, type DType, dtypes, expectation } from '#support';

/** The little-endian bytes of the scalar last encoded, as two words. */
export const scalarWords = new Int32Array(2);
const asF32 = new Float32Array(scalarWords.buffer);
const asF64 = new Float64Array(scalarWords.buffer);
const asI64 = new BigInt64Array(scalarWords.buffer);

/** Checks a value and leaves its bytes in {@link scalarWords}. */
export type ScalarEncoder = (name: string, value: unknown) => void;

function integer(min: number, max: number): ScalarEncoder {
  return (name, value) => {
    scalarWords[0] = checkInteger(name, value, min, max);
  };
}

function longInteger(min: bigint, max: bigint): ScalarEncoder {
  const safeMin = Math.max(Number(min), Number.MIN_SAFE_INTEGER);
  return (name, value) => {
    const long =
      typeof value === 'bigint' ? value : BigInt(checkInteger(name, value, safeMin, Number.MAX_SAFE_INTEGER));
    if (long < min || long > max) throw new RangeError(expectation(name, `from ${min} to ${max}`, value));
    asI64[0] = long;
  };
}

/** A 16-bit float with that many stored mantissa bits, rounded to nearest, ties to even. */
function shortFloat(mantissaBits: number): ScalarEncoder {
  const infinity = 0x8000 - (1 << mantissaBits);
  const minExponent = 2 - (1 << (14 - mantissaBits));
  return (name, value) => {
    const number = checkNumber(name, value);
    asF64[0] = number;
    const high = scalarWords[1] as number;
    const exponent = Math.max(((high >>> 20) & 0x7ff) - 1023, minExponent);
    const units = Math.abs(number) / 2 ** (exponent - mantissaBits);
    const rounded = units % 2 === 0.5 ? units - 0.5 : Math.round(units);
    const magnitude = Math.min((exponent - minExponent) * 2 ** mantissaBits + rounded, infinity);
    scalarWords[0] = Number.isNaN(number) ? 0x7fff : ((high >>> 16) & 0x8000) | magnitude;
  };
}

export const scalarEncoders: Record<DType, ScalarEncoder> = {
  u8: integer(0, 0xff),
  i8: integer(-0x80, 0x7f),
  u16: integer(0, 0xffff),
  i16: integer(-0x8000, 0x7fff),
  u32: integer(0, 0xffff_ffff),
  i32: integer(-0x8000_0000, 0x7fff_ffff),
  u64: longInteger(0n, 2n ** 64n - 1n),
  i64: longInteger(-(2n ** 63n), 2n ** 63n - 1n),
  f16: shortFloat(10),
  bf16: shortFloat(7),
  f32(name, value) {
    asF32[0] = checkNumber(name, value);
  },
  f64(name, value) {
    asF64[0] = checkNumber(name, value);
  },
};

export function scalarBytes(dtype: DType, name: string, value: unknown): Uint8Array {
  scalarEncoders[dtype](name, value);
  return new Uint8Array(scalarWords.buffer, 0, dtypes[dtype].bytes).slice();
}
