// OpenCL C that is also valid C++, or nearly, with another meaning. Each case runs in one block of 32 threads,
// and leaves in o[0] the value that the OpenCL specification gives. `refused` is what the rewrite's error names.

const kernel = (body, before = '') =>
  `${before}\n__kernel void k(__global long* o) {\nconst int zero = o[1], me = get_local_id(0);\n${body}\n}`;

/** `zero` comes from memory, so that the compiler cannot fold the expression. */
const value = (expression, before) => kernel(`if (me == 0) o[0] = ${expression};`, before);

/** Each thread stores its index in `cells`, and the first thread then reads the last cell. */
const EXCHANGE = 'cells[me] = me; barrier(CLK_LOCAL_MEM_FENCE); if (me == 0) o[0] = cells[31];';

export const PITFALLS = [
  ['a 64-bit rotate', value('rotate(0x1122334455667788L + zero, 16L)'), 0x3344556677881122n],
  ['a 16-bit rotate', value('rotate((ushort)(0xf00f + zero), (ushort)4)'), 0x00ffn],
  ['a signed mul_hi', value('mul_hi(zero - 5, 7)'), -1n],
  ['a 64-bit mul_hi', value('mul_hi(0xc000000000000000UL + zero, 8UL)'), 6n],
  ['abs, which is unsigned', value('abs(zero + INT_MIN) + (abs(zero - 1) - 2 > 0)'), 2n ** 31n + 1n],
  ['mix of integers', value('mix((uchar)(20 + zero), (uchar)21, 0.25f) * 4'), 81n],
  ['min of narrow types', value('clz(min((uchar)(1 + zero), (uchar)2))'), 7n],
  ['a choice between narrow types', value('clz(zero ? (uchar)2 : (uchar)1)'), 31n],
  ['any, which tests the top bit', value('any(zero + 1) + 2 * any(zero - 1)'), 2n],
  ['a shift past the width', value('((1 + zero) << (33 + zero)) + ((256L + zero) >> (68 + zero))'), 18n],
  ['a shift and assignment', kernel('uchar x = 1; x <<= 34 + zero; if (me == 0) o[0] = x;'), 4n],
  [
    'a shift in a macro and in #if',
    value('BIG', '#define BIT(n) (1 << n)\n#if BIT(4) > 8\n#define BIG BIT(5)\n#endif'),
    32n,
  ],
  ['the sign of char', value("(char)(200 + zero) + '\\xff'"), -57n],
  ['the size of a character', value("sizeof('a')"), 4n],
  ['the size of a comparison', value('sizeof(zero < 1)'), 4n, { refused: 'sizeof' }],
  ['the size of three lanes', value('sizeof(uchar3) * 100 + sizeof(double3)'), 432n],
  ['the alignment of long4', value('sizeof(S)', 'typedef struct { char c; long4 v; } S;'), 64n],
  ['a packed struct', value('sizeof(S)', 'typedef struct __attribute__((packed)) { char c; int i; } S;'), 5n],
  [
    'predefined macros',
    value(
      'OK',
      '#if defined cl_khr_fp64 && __ENDIAN_LITTLE__ && CHAR_BIT == 8 && __OPENCL_C_VERSION__ >= 120 && !defined __cplusplus && !defined __CUDA_ARCH__\n#define OK 1\n#else\n#define OK 2\n#endif',
    ),
    1n,
  ],
  [
    'single-precision constants',
    value('sizeof(2.5) + sizeof(1e3)'),
    8n,
    { options: '-cl-single-precision-constant' },
  ],
  [
    'FP_CONTRACT OFF',
    kernel(
      'float a = 4097.0f + zero, c = zero - 16785408.0f; if (me == 0) o[0] = a * a + c;',
      '#pragma OPENCL FP_CONTRACT OFF',
    ),
    0n,
  ],
  [
    '__local memory behind a macro',
    kernel(`SHARED int cells[32]; ${EXCHANGE}`, '#define SHARED __local'),
    31n,
  ],
  [
    'a __local pointer behind a macro',
    kernel(
      'local int t[32]; SHARED POINTER p; p = t + me; barrier(CLK_LOCAL_MEM_FENCE); *p = me; barrier(CLK_LOCAL_MEM_FENCE); if (me == 0) o[0] = t[9] + *p;',
      '#define SHARED __local\n#define POINTER int*',
    ),
    9n,
  ],
  [
    '__local memory and a pointer at once',
    kernel(`__local int t[32], *cells = t; ${EXCHANGE}`),
    31n,
    { refused: '__local' },
  ],
  [
    '__local in a typedef',
    kernel(`cell cells[32]; ${EXCHANGE}`, 'typedef __local int cell;'),
    31n,
    { refused: 'typedef' },
  ],
  [
    'functions that take and return __local memory',
    kernel(
      `__local int t[32]; __local int* cells = same(t); ${EXCHANGE}`,
      '__local int* same(__local int t[]) { return t; }',
    ),
    31n,
  ],
  [
    '__constant in a kernel',
    kernel('__constant int table[2] = {5, 6}; if (me == 0) o[0] = table[zero + 1];'),
    6n,
  ],
  [
    "a function with one of CUDA's names",
    value('erfinv(zero + 2.0f)', 'int erfinv(int x) { return 3 * x; }'),
    6n,
  ],
  ['a vector literal', value('((int4)(1, 2, 3, zero)).y'), 2n, { refused: 'int4' }],
  ['a wide vector', kernel('int8 v = zero + 3; if (me == 0) o[0] = v.s7;'), 3n, { refused: 'int8' }],
  [
    'a vector by attribute',
    value('sizeof(quad)', 'typedef float quad __attribute__((ext_vector_type(4)));'),
    16n,
    { refused: 'ext_vector_type' },
  ],
].map(([name, source, wanted, rest]) => ({ name, source, wanted, ...rest }));
