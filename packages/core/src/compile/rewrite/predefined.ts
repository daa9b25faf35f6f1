const MATH_CONSTANTS = {
  E: Math.E,
  LOG2E: Math.LOG2E,
  LOG10E: Math.LOG10E,
  LN2: Math.LN2,
  LN10: Math.LN10,
  PI: Math.PI,
  PI_2: Math.PI / 2,
  PI_4: Math.PI / 4,
  '1_PI': 1 / Math.PI,
  '2_PI': 2 / Math.PI,
  '2_SQRTPI': 1.1283791670955126,
  SQRT2: Math.SQRT2,
  SQRT1_2: Math.SQRT1_2,
};

/** Every macro of OpenCL C 1.2 that a device with these extensions has, since `#ifdef` would miss one silently. */
const MACROS = {
  __ENDIAN_LITTLE__: 1,
  CL_VERSION_1_0: 100,
  CL_VERSION_1_1: 110,
  CL_VERSION_1_2: 120,
  CL_VERSION_2_0: 200,
  CL_VERSION_3_0: 300,
  __OPENCL_VERSION__: 300,
  __STDC__: 1,
  __STDC_VERSION__: '199901L',
  __opencl_c_fp64: 1,
  __opencl_c_int64: 1,
  cl_khr_fp64: 1,
  cl_khr_byte_addressable_store: 1,
  cl_khr_global_int32_base_atomics: 1,
  cl_khr_global_int32_extended_atomics: 1,
  cl_khr_local_int32_base_atomics: 1,
  cl_khr_local_int32_extended_atomics: 1,
  CLK_LOCAL_MEM_FENCE: 1,
  CLK_GLOBAL_MEM_FENCE: 2,
  NULL: 0,
  CHAR_BIT: 8,
  CHAR_MIN: '(-128)',
  CHAR_MAX: 127,
  SCHAR_MIN: '(-128)',
  SCHAR_MAX: 127,
  UCHAR_MAX: 255,
  SHRT_MIN: '(-32768)',
  SHRT_MAX: 32767,
  USHRT_MAX: 65535,
  INT_MIN: '(-2147483647 - 1)',
  INT_MAX: 2147483647,
  UINT_MAX: '0xffffffffU',
  LONG_MIN: '(-0x7fffffffffffffffL - 1)',
  LONG_MAX: '0x7fffffffffffffffL',
  ULONG_MAX: '0xffffffffffffffffUL',
  INFINITY: '__int_as_float(0x7f800000)',
  NAN: '__int_as_float(0x7fffffff)',
  HUGE_VALF: 'INFINITY',
  HUGE_VAL: '((double)INFINITY)',
  MAXFLOAT: 'FLT_MAX',
  FP_ILOGB0: 'INT_MIN',
  FP_ILOGBNAN: 'INT_MIN',
  FLT_RADIX: 2,
  FLT_DIG: 6,
  FLT_MANT_DIG: 24,
  FLT_MIN_EXP: '(-125)',
  FLT_MAX_EXP: 128,
  FLT_MIN_10_EXP: '(-37)',
  FLT_MAX_10_EXP: 38,
  FLT_MIN: '0x1p-126f',
  FLT_MAX: '0x1.fffffep127f',
  FLT_EPSILON: '0x1p-23f',
  DBL_DIG: 15,
  DBL_MANT_DIG: 53,
  DBL_MIN_EXP: '(-1021)',
  DBL_MAX_EXP: 1024,
  DBL_MIN_10_EXP: '(-307)',
  DBL_MAX_10_EXP: 308,
  DBL_MIN: '0x1p-1022',
  DBL_MAX: '0x1.fffffffffffffp1023',
  DBL_EPSILON: '0x1p-52',
};

/** Each macro that does not depend on the compiler's flags, as its name and value. */
export const STANDARD_MACROS = [
  ...Object.entries(MACROS).map(([name, value]) => `${name} ${value}`),
  ...Object.entries(MATH_CONSTANTS).flatMap(([name, value]) => [
    `M_${name} ${value}`,
    `M_${name}_F ${value}f`,
  ]),
];

/** The directives that OpenCL C starts with, given the compiler's flags. */
export function predefinedMacros(flags: readonly string[]): string {
  const [, major = 1, minor = 2] = /-cl-std=CL(\d)\.(\d)/.exec(flags.join(' ')) ?? [];
  return [
    ...STANDARD_MACROS,
    `__OPENCL_C_VERSION__ ${major}${minor}0`,
    ...(flags.includes('-cl-fast-relaxed-math') ? ['__FAST_RELAXED_MATH__ 1'] : []),
  ]
    .map((macro) => `#define ${macro}\n`)
    .join('');
}
