import { type Device, type DeviceBuffer, type DType, dtypes, type Stream } from 'gpu-streams';

/** `y = x * scale + shift`, with one of each for every channel. A channel lasts `stride` values. */
export interface Scaling {
  scales: number[];
  shifts: number[];
  stride: number;
}

/** Fills `to` from `from`, and resolves with whether every value fitted. */
export type Convert = (stream: Stream, to: DeviceBuffer, from: DeviceBuffer) => Promise<boolean>;

export const isFloat = (dtype: DType) => dtype.includes('f');

/** The type of OpenCL C that holds a value in memory. */
function storedAs(dtype: DType): string {
  if (dtype === 'f32' || dtype === 'f64') return dtype === 'f32' ? 'float' : 'double';
  const integer = ['char', 'short', 'int', 'long'][Math.log2(dtypes[dtype].bytes)];
  return dtype.startsWith('i') ? `${integer}` : `u${integer}`;
}

const computedAs = (dtype: DType) => (dtype.endsWith('f16') ? 'float' : storedAs(dtype));

function load(dtype: DType): string {
  if (dtype === 'f16') return 'vload_half(i, (__global const half*)from)';
  return dtype === 'bf16' ? 'as_float((uint)from[i] << 16)' : 'from[i]';
}

/** Stores `y`. Floats are rounded to the nearest. */
function store(dtype: DType): string {
  if (dtype === 'f16') return 'vstore_half_rte(y, i, (__global half*)to)';
  if (dtype === 'bf16')
    return 'to[i] = isnan(y) ? 0x7fc0 : (as_uint(y) + 0x7fff + (as_uint(y) >> 16 & 1)) >> 16';
  return 'to[i] = y';
}

/** Whether `y` is no stand-in for `x`. An integer must be exact, and a float may be rounded but not to infinity. */
function misfits(from: DType, to: DType): string {
  const overflow = { f16: '65520.0f', bf16: '0x1.ffp127f' }[to as string] ?? 'INFINITY';
  if (isFloat(to)) return `fabs(y) >= ${overflow}${isFloat(from) ? ' && !isinf(x)' : ''}`;
  const bits = 8 * dtypes[to].bytes - Number(to.startsWith('i'));
  return `(${computedAs(from)})y != x${isFloat(from) ? ` || x >= 0x1p${bits}f` : ''}`;
}

/** Compiles a kernel that converts values from one dtype to another. Only floats can be scaled. */
export async function compileConvert(
  device: Device,
  from: DType,
  to: DType,
  scaling?: Scaling,
): Promise<Convert> {
  const type = computedAs(to);
  const list = (values: number[]) => values.map((value) => value.toExponential() + (to === 'f64' ? '' : 'f'));
  const tables = `
    __constant ${type} scales[] = { ${list(scaling?.scales ?? [1])} };
    __constant ${type} shifts[] = { ${list(scaling?.shifts ?? [0])} };`;
  const channel = `i / ${scaling?.stride} % ${scaling?.scales.length}`;
  const program = await device.compile(`
    ${scaling ? tables : ''}
    __kernel void convert(__global ${storedAs(to)}* to, __global const ${storedAs(from)}* from, __global uint* misfit) {
      size_t i = get_global_id(0);
      ${computedAs(from)} x = ${load(from)};
      ${type} y = convert_${type}${isFloat(to) ? '' : '_sat'}(x);
      ${scaling ? `y = fma(y, scales[${channel}], shifts[${channel}]);` : ''}
      ${store(to)};
      if (${misfits(from, to)}) *misfit = 1;
    }`);
  const kernel = program.kernel('convert', ['out void*', 'const void*', 'u32*']);
  return async (stream, target, source) => {
    using misfit = stream.upload(new Uint32Array(1));
    if (source.length > 0) stream.launch(kernel, { threads: source.length }, [target, source, misfit]);
    return (await stream.read(misfit))[0] === 0;
  };
}
