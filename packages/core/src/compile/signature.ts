import { type DType, dtypes, expectation, isDType } from '#support';
import type { NativeKernelInfo, NativeParameter } from '../driver/compilers.js';
import { type ScalarEncoder, scalarEncoders } from './scalars.js';

export interface Parameter {
  /** As errors call it. */
  name: string;
  dtype: DType;
  /** Absent for a pointer. */
  encode: ScalarEncoder | undefined;
  writes: boolean;
}

/** The size of `gpu::LaunchRecord::arguments`. */
const MAX_PARAMETERS = 256;

const OPENCL_TYPES = new Map<string, DType[]>([
  ['uchar', ['u8']],
  ['char', ['i8']],
  ['ushort', ['u16', 'f16', 'bf16']],
  ['short', ['i16']],
  ['uint', ['u32']],
  ['int', ['i32']],
  ['ulong', ['u64']],
  ['long', ['i64']],
  ['half', ['f16']],
  ['float', ['f32']],
  ['double', ['f64']],
]);

/** Whatever the driver cannot tell, such as what a typedef stands for, passes. */
function fits({ dtype, encode }: Parameter, { size, type, local }: NativeParameter): boolean {
  if (type === '') return size === (encode ? dtypes[dtype].bytes : 8);
  const [, base = '', lanes] = /^(.*?)(\d*)\s*\**$/.exec(type.replace('unsigned ', 'u')) ?? [];
  const known = OPENCL_TYPES.get(base);
  if (local || type.endsWith('*') === (encode !== undefined)) return false;
  return !known || (known.includes(dtype) && !(encode && lanes));
}

function parse(entry: unknown, name: string): Parameter {
  const [, constant, dtype, pointer] =
    (typeof entry === 'string' && /^(const )?(\w+)(\*)?$/.exec(entry)) || [];
  if (!isDType(dtype) || (constant && !pointer)) {
    throw new TypeError(expectation(`the type of ${name}`, "like 'f32', 'f32*' or 'const f32*'", entry));
  }
  return { name, dtype, encode: pointer ? undefined : scalarEncoders[dtype], writes: !constant };
}

/** Parses a signature, and checks it against what the driver says of the kernel. */
export function parametersOf(info: NativeKernelInfo, signature: readonly unknown[]): Parameter[] {
  const actual = info.parameters.at(-1)?.local ? info.parameters.slice(0, -1) : info.parameters;
  if (actual.length > MAX_PARAMETERS)
    throw new RangeError(`A kernel takes at most ${MAX_PARAMETERS} parameters`);
  if (signature.length !== actual.length) {
    throw new TypeError(
      `${info.name} has ${actual.length} parameters, but the signature has ${signature.length}`,
    );
  }
  return actual.map((native, index) => {
    const parameter = parse(signature[index], `argument ${index + 1} of ${info.name}`);
    if (fits(parameter, native)) return parameter;
    const found = `${native.local ? '__local ' : ''}${native.type || `${native.size} bytes wide`}`;
    throw new TypeError(`The signature gives ${parameter.name} as '${signature[index]}', but it is ${found}`);
  });
}
