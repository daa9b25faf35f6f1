import { dtypes, listDevices } from 'gpu-streams';
import { describe, expect, test } from 'vitest';
import { range } from '../conformance/support/rig.ts';
import { cuda } from '../support/devices.ts';
import { bench, onEachCompiler } from './support/compilers.ts';

/** A multiple of every vector's width. */
const COUNT = 96;
const INTEGERS = {
  char: 'i8',
  uchar: 'u8',
  short: 'i16',
  ushort: 'u16',
  int: 'i32',
  uint: 'u32',
  long: 'i64',
  ulong: 'u64',
};
const FLOATS = { float: 'f32', double: 'f64' };

/**
 * Evaluates each expression over the inputs `a`, `b` and `c`, `lanes` values at a time, and gives one list of results
 * for each. In an expression, `T` is the type of the inputs, and `N` their width.
 */
async function evaluate({ device, stream }, type, lanes, expressions, inputs) {
  const dtype = INTEGERS[type] ?? FLOATS[type];
  const width = lanes === 1 ? '' : lanes;
  const load = (at) => (lanes === 1 ? `in[${at * COUNT} + i]` : `vload${lanes}(i, in + ${at * COUNT})`);
  const store = (value, at) =>
    lanes === 1 ? `out[${at} + i] = ${value};` : `vstore${lanes}(${value}, i, out + ${at});`;
  const lines = expressions.map((expression, row) =>
    store(
      expression.replaceAll(/(?<![A-Z])T\b|(?<=_)T(?=_)/g, type + width).replaceAll(/N(?=[_(])/g, width),
      row * COUNT,
    ),
  );
  const program = await device.compile(`
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    __kernel void k(__global ${type}* out, __global const ${type}* in) {
      size_t i = get_global_id(0);
      ${type}${width} a = ${load(0)}, b = ${load(1)}, c = ${load(2)};
      ${lines.join('\n')}
    }`);
  const values = inputs.flat().map(dtype.endsWith('64') && dtype !== 'f64' ? BigInt : Number);
  const out = device.alloc(dtype, expressions.length * COUNT);
  stream.launch(program.kernel('k'), { threads: COUNT / lanes, exact: true }, [
    out,
    stream.upload(dtypes[dtype].Array.from(values)),
  ]);
  const results = [...(await stream.read(out))];
  return expressions.map((_, row) => results.slice(row * COUNT, (row + 1) * COUNT));
}

/** What the specification says of the integer functions, for one type. The rewrite has those in `common`. */
function integerRules(dtype) {
  const bits = BigInt(8 * dtypes[dtype].bytes);
  const signed = dtype.startsWith('i');
  const [low, high] = signed ? [-(1n << (bits - 1n)), (1n << (bits - 1n)) - 1n] : [0n, (1n << bits) - 1n];
  const raw = (x) => BigInt.asUintN(Number(bits), x);
  const [min, max] = [(a, b) => (a - b < 0n ? a : b), (a, b) => (a - b > 0n ? a : b)];
  const saturate = (x) => max(low, min(high, x));
  const wrap = (x) => (signed ? BigInt.asIntN(Number(bits), x) : raw(x));
  const edges = [0n, 1n, 2n, low, high, high - 1n, wrap(-1n), wrap(0x5a3c_96e1_7b08_d4f2n), bits, bits + 3n];
  return {
    wrap,
    inputs: [1, 10, 3].map((step) => range(COUNT, (i) => edges[Math.floor(i / step) % edges.length])),
    common: {
      'as_T(abs(a))': (a) => max(a, -a),
      'min(a, b)': min,
      'max(a, b)': max,
      'clamp(a, min(b, c), max(b, c))': (a, b, c) => min(max(a, min(b, c)), max(b, c)),
      'mul_hi(a, b)': (a, b) => (a * b) >> bits,
      'rotate(a, b)': (a, b) => (raw(a) << (raw(b) % bits)) | (raw(a) >> (bits - (raw(b) % bits))),
      'popcount(a)': (a) => BigInt(raw(a).toString(2).replaceAll('0', '').length),
      'clz(a)': (a) => (a === 0n ? bits : bits - BigInt(raw(a).toString(2).length)),
      ...(bits >= 32n && {
        'a << b': (a, b) => a << (raw(b) % bits),
        'a >> b': (a, b) => a >> (raw(b) % bits),
      }),
    },
    others: {
      'add_sat(a, b)': (a, b) => saturate(a + b),
      'sub_sat(a, b)': (a, b) => saturate(a - b),
      'hadd(a, b)': (a, b) => (a + b) >> 1n,
      'rhadd(a, b)': (a, b) => (a + b + 1n) >> 1n,
      'bitselect(a, b, c)': (a, b, c) => (a & ~c) | (b & c),
    },
  };
}

const FLOAT_RULES = {
  'a / b': (a, b) => a / b,
  'sqrt(b)': (_, b) => Math.sqrt(b),
  'rsqrt(b)': (_, b) => 1 / Math.sqrt(b),
  ...Object.fromEntries(
    ['sin', 'cos', 'atan', 'tanh', 'exp', 'expm1', 'cbrt', 'floor', 'ceil', 'trunc', 'sign'].map((name) => [
      `${name}(a)`,
      Math[name],
    ]),
  ),
  'log(b) + log2(b) + log10(b)': (_, b) => Math.log(b) + Math.log2(b) + Math.log10(b),
  'pow(b, a)': (a, b) => b ** a,
  'atan2(a, b) + hypot(a, b)': (a, b) => Math.atan2(a, b) + Math.hypot(a, b),
  'fmod(a, b)': (a, b) => a % b,
  'round(a)': (a) => Math.sign(a) * Math.round(Math.abs(a)),
  'fma(a, b, c) + mad(a, b, c)': (a, b, c) => 2 * (a * b + c),
  'mix(a, b, c)': (a, b, c) => a + (b - a) * c,
  'clamp(a, -b, b)': (a, b) => Math.min(Math.max(a, -b), b),
  'copysign(b, a) + fdim(a, c)': (a, b, c) => (a < 0 ? -b : b) + Math.max(a - c, 0),
};
const FLOAT_INPUTS = [(i) => (i - 48) / 8, (i) => 0.25 + (i % 13) / 4, (i) => (i % 9) / 8].map((rule) =>
  range(COUNT, rule),
);

function expectClose(actual, wanted, type, label) {
  const tolerance = type === 'float' ? 1e-5 : 1e-13;
  const wrong = actual.findIndex(
    (x, i) => !(Math.abs(x - wanted[i]) <= tolerance * (1 + Math.abs(wanted[i]))),
  );
  expect(wrong, `${label}: ${actual[wrong]} for ${wanted[wrong]}`).toBe(-1);
}

const apply = (rule, [a, b, c]) => range(COUNT, (i) => rule(a[i], b[i], c[i]));

onEachCompiler('the built-in functions', ({ open, rewrites }) => {
  /** Scalars of every type, and one width of vector for each, so that every width is covered. */
  const casesOf = (types, widths) =>
    Object.keys(types).flatMap((type, i) => [
      [type, 1],
      ...(rewrites ? [] : [[type, widths[i % widths.length]]]),
    ]);

  test.for(casesOf(INTEGERS, [16, 3, 8, 2, 4]))(
    'of %s, %d at a time, follow the specification',
    async ([type, lanes]) => {
      const { common, others, inputs, wrap } = integerRules(INTEGERS[type]);
      const rules = Object.entries(rewrites ? common : { ...common, ...others });
      const results = await evaluate(
        await open(),
        type,
        lanes,
        rules.map(([expression]) => expression),
        inputs,
      );
      for (const [row, [expression, rule]] of rules.entries())
        expect(results[row].map(BigInt), expression).toEqual(apply(rule, inputs).map(wrap));
    },
  );

  test.for(casesOf(FLOATS, [4, 3]))(
    'of %s, %d at a time, follow the specification',
    async ([type, lanes]) => {
      const results = await evaluate(await open(), type, lanes, Object.keys(FLOAT_RULES), FLOAT_INPUTS);
      for (const [row, [expression, rule]] of Object.entries(FLOAT_RULES).entries())
        expectClose(results[row], apply(rule, FLOAT_INPUTS), type, expression);
    },
  );
});

const VECTOR_EXPRESSIONS = [
  '(T)(dot(a, b), length(a), distance(a, b), 1)',
  'cross(a, b) + normalize(b)',
  'a.wzyx + (T)(b.lo, c.odd)',
  'shuffle2(a, b, (uint4)(7, 0, 5, 2))',
  'select(a, b, isless(a, c)) + (a > c ? b : c)',
  'step(c, a) + smoothstep(-b, b, a) + degrees(a)',
  'tgamma(b) + lgamma(b) + erf(a) + sinpi(a)',
  'ldexp(a, 3) + pown(b, (int4)(-2, 0, 1, 3)) + rootn(b, (int4)(3))',
  'convert_T(convert_char4_sat(a * 40)) + convert_T(convert_uchar4_sat_rtp(a * 50))',
  'convert_T(convert_int4_rtn(a) * 16 + convert_int4_rte(a))',
  'convert_T(as_uchar4(as_uint(a.x))) + (T)(any(a > 0), all(a > 0), 0, 0)',
  'vload_half4(0, (__global const half*)(in + 40)) + remainder(a, b) + maxmag(a, b)',
];

const openCl = cuda ? (await listDevices()).filter(({ backend }) => backend === 'opencl') : [];

describe.skipIf(openCl.length === 0)('vector functions (needs CUDA and an OpenCL device)', () => {
  test.for(openCl)('agree between CUDA and $id ($name)', async (other) => {
    const on = async (info) =>
      evaluate(await bench(info, 'driver'), 'float', 4, VECTOR_EXPRESSIONS, FLOAT_INPUTS);
    const [actual, wanted] = [await on(cuda), await on(other)];
    for (const [row, expression] of VECTOR_EXPRESSIONS.entries())
      expectClose(actual[row], wanted[row], 'float', expression);
  });
});
