import { type DeviceBuffer, type DType, dtypes, type Stream } from 'gpu-streams';
import { checkChoice, checkInteger, checkOptions, expectation, GpuError, isFloat, wrongType } from '#support';
import type { Context, IntoOptions } from './call.js';
import { CODES, FLOATS, forEachDType } from './prelude.js';

/** The options of `ops.convert`. */
export interface ConvertOptions<D extends DType = DType> extends IntoOptions<D> {
  /** Subtracted from the values as they are, such as levels from 0 to 255: one number, or one for each channel. @default 0 */
  mean?: number | readonly number[] | undefined;
  /** What the values are then divided by. @default 1 */
  std?: number | readonly number[] | undefined;
  /** The axis of the channels. @default the second or the last, whichever has their number */
  axis?: number | undefined;
  /** A buffer of one u32 that is set to 1 if a value overflows, or an integer does not hold it exactly. */
  misfits?: DeviceBuffer<'u32'> | undefined;
}

const DTYPES = Object.keys(dtypes) as DType[];
/** These become floats eight at a time. */
const COMMON: readonly DType[] = ['u8', ...FLOATS];
const UNSCALED = { table: [0, 1], stride: 1 };
const OPTIONS = ['into', 'mean', 'std', 'axis', 'misfits'];
const SIGNATURE = [
  'out void*',
  'const void*',
  'const void*',
  'u32*',
  'u64',
  'u64',
  'u32',
  'i32',
  'i32',
] as const;
const PARAMETERS = (
  real: string,
) => `(__global void* y, __global const void* x, __global const ${real}* scaling,
  __global uint* misfits, ulong count, ulong stride, uint channels, int xType, int yType)`;

const INTEGERS = {
  U8: 'uchar',
  I8: 'char',
  U16: 'ushort',
  I16: 'short',
  U32: 'uint',
  I32: 'int',
  U64: 'ulong',
  I64: 'long',
};
const forEachInteger = (text: (code: string, type: string) => string) =>
  Object.entries(INTEGERS)
    .map(([code, type]) => text(code, type))
    .join('\n');

// `scaling` has each channel's mean, and then one over its deviation. A channel lasts `stride` values.
export const CONVERT = `
  int overflows(float value, int type) {
    return fabs(value) >= (type == F16 ? 65520.0f : type == BF16 ? 0x1.ffp127f : INFINITY);
  }

  void load_four(float* values, __global const void* x, size_t i, int type) {
    if (type == F32) {
      const float4 four = ((__global const float4*)x)[i];
      values[0] = four.x, values[1] = four.y, values[2] = four.z, values[3] = four.w;
    } else {
      const ulong bits = type == U8 ? ((__global const uint*)x)[i] : ((__global const ulong*)x)[i];
      for (int j = 0; j < 4; j++) values[j] = type == U8 ? (float)(uchar)(bits >> 8 * j) : from_bits((ushort)(bits >> 16 * j), type);
    }
  }

  void store_eight(__global void* y, size_t i, int type, const float* values) {
    uint words[8];
    for (int j = 0; j < 8; j++) words[j] = as_uint(values[j]);
    if (type != F32) for (int j = 0; j < 4; j++) words[j] = to_bits(values[2 * j], type) | (uint)to_bits(values[2 * j + 1], type) << 16;
    for (int j = 0; j < (type == F32 ? 2 : 1); j++) {
      uint4 four;
      four.x = words[4 * j], four.y = words[4 * j + 1], four.z = words[4 * j + 2], four.w = words[4 * j + 3];
      ((__global uint4*)y)[type == F32 ? i + j : i / 2] = four;
    }
  }

  float load_given(__global const void* x, size_t at, int type) {
    return type == U8 ? ((__global const uchar*)x)[at] : load(x, at, type);
  }

  ${forEachDType(
    'convert',
    `${PARAMETERS('float')} {
      const size_t i = 2 * get_global_id(0), first = 4 * i;
      if (first >= count) return;
      float values[8];
      // The usual case: eight aligned values of one channel, which need no check.
      if (first + 8 <= count && !misfits && (((ulong)x | (ulong)y) & 15) == 0 && (channels == 1 || stride % 8 == 0)) {
        load_four(values, x, i, TYPE);
        load_four(values + 4, x, i + 1, TYPE);
        if (scaling) {
          const uint channel = channels == 1 ? 0 : count >> 32 ? first / stride % channels : (uint)first / (uint)stride % channels;
          for (int j = 0; j < 8; j++) values[j] = (values[j] - scaling[2 * channel]) * scaling[2 * channel + 1];
        }
        if (yType == F32) store_eight(y, i, F32, values);
        else if (yType == F16) store_eight(y, i, F16, values);
        else store_eight(y, i, BF16, values);
        return;
      }
      ulong left = stride - first % stride;
      uint channel = first / stride % channels;
      for (size_t at = first; at < first + 8 && at < count; at++) {
        const float given = load_given(x, at, TYPE);
        const float value = scaling ? (given - scaling[2 * channel]) * scaling[2 * channel + 1] : given;
        if (misfits && !isinf(given) && overflows(value, yType)) *misfits = 1;
        store(y, at, yType, value);
        if (--left == 0) left = stride, channel = channel + 1 == channels ? 0 : channel + 1;
      }
    }`,
    COMMON,
  )}

  #ifdef cl_khr_fp64
  #pragma OPENCL EXTENSION cl_khr_fp64 : enable

  // Rounding to odd lets the float be rounded again, to 16 bits, as the double would have been.
  float round_to_odd(double value) {
    const float rounded = (float)value;
    if (rounded == value || !isfinite(rounded) || (as_uint(rounded) & 1)) return rounded;
    return as_float(as_uint(rounded) + (fabs(value) > fabs(rounded) ? 1 : -1));
  }

  __kernel void convert_any${PARAMETERS('double')} {
    const size_t i = get_global_id(0);
    if (i >= count) return;
    const int isFloat = xType == F16 || xType == BF16 || xType == F32 || xType == F64;
    double real = xType == F64 ? ((__global const double*)x)[i] : isFloat ? load(x, i, xType) : 0;
    ulong bits = 0;
    ${forEachInteger((code, type) => `if (xType == ${code}) bits = ((__global const ${type}*)x)[i], real = ((__global const ${type}*)x)[i];`)}
    const int wasFinite = !isinf(real);
    if (scaling) real = (real - scaling[2 * (i / stride % channels)]) * scaling[2 * (i / stride % channels) + 1];

    int fits = 1;
    if (yType == F64) ((__global double*)y)[i] = real;
    else if (yType == F16 || yType == BF16 || yType == F32) {
      const float value = yType == F32 ? (float)real : round_to_odd(real);
      store(y, i, yType, value);
      fits = !(wasFinite && overflows(value, yType));
    } else {
      // The value as a sign and 64 bits, cut towards zero. NaN becomes 0.
      const int isNegative = real <= -1;
      if (isFloat) {
        bits = isNegative ? (real < -0x1p63 ? 1ul << 63 : (ulong)(long)real) : real >= 0x1p64 ? ~0ul : real >= 1 ? (ulong)real : 0;
        fits = real == trunc(real) && real >= -0x1p63 && real < 0x1p64;
      }
      ${forEachInteger((code, type) => {
        const [size, isSigned] = [Number(code.slice(1)), code.startsWith('I')];
        const [least, most] = isSigned
          ? [`(long)(~0ul << ${size - 1})`, `(~0ul >> ${65 - size})`]
          : ['0l', `(~0ul >> ${64 - size})`];
        return `if (yType == ${code}) {
          const ulong held = isNegative ? (ulong)max((long)bits, ${least}) : min(bits, ${most});
          fits &= held == bits;
          ((__global ${type}*)y)[i] = (${type})held;
        }`;
      })}
    }
    if (misfits && !fits) *misfits = 1;
  }
  #endif`;

export function convert(
  context: Context,
  stream: Stream,
  x: DeviceBuffer,
  dtype: DType,
  options?: ConvertOptions,
): DeviceBuffer {
  const { into, mean, std, axis, misfits } = checkOptions('convert', options, OPTIONS);
  const { length, shape } = context.input('convert', stream, 'x', x);
  const isToFloat = isFloat(checkChoice('dtype', dtype, DTYPES));
  if (misfits !== undefined && context.input('convert', stream, 'misfits', misfits).length !== 1)
    throw new RangeError(expectation('misfits', 'a buffer of one u32', misfits.shape));
  const isScaled = mean !== undefined || std !== undefined;
  if (isScaled && !isToFloat) throw new TypeError('mean and std need a dtype of floats');
  const { table, stride } = isScaled ? scalingOf(shape, mean, std, axis) : UNSCALED;

  const isCommon = COMMON.includes(x.dtype) && isToFloat && dtype !== 'f64';
  if (!isCommon && !context.has('convert_any'))
    throw new GpuError('UNSUPPORTED', `Converting ${x.dtype} to ${dtype} needs a device that has f64`, {
      operation: 'convert',
    });
  const kernel = context.kernel(isCommon ? `convert_${x.dtype}` : 'convert_any', SIGNATURE);
  const size = { threads: isCommon ? Math.ceil(length / 8) : length, exact: false };
  return context.output({ into, allowed: [dtype], shape, others: misfits ? [x, misfits] : [x] }, (y) => {
    const scaling = isScaled ? stream.upload((isCommon ? Float32Array : Float64Array).from(table)) : null;
    const numbers = [length, stride, table.length / 2, CODES[x.dtype], CODES[dtype]] as const;
    try {
      stream.launch(kernel, size, [y, x, scaling, misfits ?? null, ...numbers]);
    } finally {
      scaling?.close();
    }
  });
}

function scalingOf(shape: readonly number[], mean: unknown = 0, std: unknown = 1, axis?: number) {
  const [means, stds] = [numbersOf('mean', mean), numbersOf('std', std)];
  const channels = Math.max(means.length, stds.length);
  if (stds.includes(0)) throw new RangeError('std cannot be 0');
  const table = Array.from({ length: channels }, (_, i) => [
    means[i % means.length] as number,
    1 / (stds[i % stds.length] as number),
  ]).flat();
  if (channels === 1) return { table, stride: 1 };
  const last = shape.length - 1;
  const candidates =
    axis === undefined ? [...new Set([1, last])] : [checkInteger('axis', axis, -shape.length, last)];
  const [found, other] = candidates.filter((each) => shape.at(each) === channels);
  if (found === undefined || [means, stds].some(({ length }) => length !== 1 && length !== channels))
    throw new RangeError(`mean and std need one value, or one for each channel of [${shape.join(', ')}]`);
  if (other !== undefined)
    throw new RangeError(`Two axes of [${shape.join(', ')}] could be the channels: give axis`);
  return { table, stride: shape.slice(found).reduce((count, size) => count * size, 1) / channels || 1 };
}

function numbersOf(name: string, given: unknown): number[] {
  const values: unknown[] = Array.isArray(given) ? [...given] : [given];
  if (values.length > 0 && values.every(Number.isFinite)) return values as number[];
  throw wrongType(name, 'a finite number, or an array of them', given);
}
