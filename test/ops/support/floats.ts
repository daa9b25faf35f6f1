import { dtypes } from 'gpu-streams';

const word = new DataView(new ArrayBuffer(4));

/** The number that some bits of f16 or bf16 stand for. */
export function numberOf(bits, dtype) {
  if (dtype === 'bf16') {
    word.setUint32(0, bits << 16);
    return word.getFloat32(0);
  }
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  const size =
    exponent === 31
      ? fraction
        ? Number.NaN
        : Infinity
      : (fraction + Number(exponent > 0)) * 2 ** (Math.max(exponent, 1) - 15);
  return bits >> 15 ? -size : size;
}

const keyOf = (value) => (Object.is(value, -0) ? '-0' : value);
const tableOf = (dtype) =>
  new Map(Array.from({ length: 2 ** 16 }, (_, bits) => [keyOf(numberOf(bits, dtype)), bits]));
const BITS = { f16: tableOf('f16'), bf16: tableOf('bf16') };

/** A buffer of numbers that `dtype` holds exactly. */
export function upload(stream, values, dtype, shape = [values.length]) {
  const convert = BITS[dtype]
    ? (value) => BITS[dtype].get(keyOf(value))
    : /[iu]64/.test(dtype)
      ? BigInt
      : Number;
  return stream.upload(dtypes[dtype].Array.from(Array.from(values, convert)), { dtype, shape });
}

export async function download(stream, buffer) {
  const { dtype } = buffer;
  return Array.from(await stream.read(buffer), (value) => (BITS[dtype] ? numberOf(value, dtype) : value));
}
