import type { NativeKernelInfo, NativeParameter } from '#native';
import { type DType, dtypes, expectation, isDType, type ScalarOf } from '#support';
import type { DeviceBuffer } from './buffer.js';
import type { Context } from './engine/context.js';
import type { Resource } from './engine/resource.js';
import type { Geometry } from './operations/geometry.js';
import type { Program } from './program.js';
import { type ScalarEncoder, scalarEncoders } from './scalars.js';

/** One parameter of a kernel: a scalar, a buffer that it may write, or one that it only reads. */
export type ParameterType = DType | `${DType}*` | `const ${DType}*`;

/** The parameters of a kernel, in order. */
export type Signature = readonly ParameterType[];

/** What a launch passes for one parameter. */
export type KernelArgument<P extends ParameterType> = P extends DType
  ? ScalarOf<P>
  : P extends `const ${infer D extends DType}*` | `${infer D extends DType}*`
    ? DeviceBuffer<D>
    : never;

/** What a launch passes for a whole signature. */
export type KernelArguments<S extends Signature> = { readonly [I in keyof S]: KernelArgument<S[I]> };

/**
 * Checks the arguments `A` against a signature. A buffer whose dtype is known only at run time, such as a
 * loader's, passes for any pointer, and the launch checks it.
 */
export type CheckedArguments<S extends Signature, A extends readonly unknown[]> = {
  readonly [I in keyof S]: I extends keyof A
    ? [S[I], DeviceBuffer] extends [`${string}*`, A[I]]
      ? DeviceBuffer
      : KernelArgument<S[I]>
    : KernelArgument<S[I]>;
};

/** @internal */
export interface Parameter {
  /** As errors call it. */
  name: string;
  dtype: DType;
  /** Absent for a pointer. */
  encode: ScalarEncoder | undefined;
  writes: boolean;
}

/** @internal What a launch needs. */
export interface KernelEntry {
  id: number;
  context: Context;
  program: Resource;
  info: NativeKernelInfo;
  parameters: Parameter[];
  /** For each pointer, whether the kernel may write through it. */
  writes: boolean[];
  lastGeometry: Geometry | undefined;
}

/** A function of a {@link Program} with a checked signature, ready for `stream.launch`. */
export class Kernel<S extends Signature = Signature> {
  readonly program: Program;
  readonly name: string;
  readonly signature: S;
  /** The most threads that one block of this kernel may have. */
  readonly maxBlockThreads: number;
  /** @internal */
  readonly entry: KernelEntry;

  /** @internal */
  constructor(program: Program, signature: S, entry: KernelEntry) {
    this.program = program;
    this.name = entry.info.name;
    this.signature = signature;
    this.maxBlockThreads = entry.info.maxBlockThreads;
    this.entry = entry;
  }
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

/** @internal Parses a signature, and checks it against what the driver says of the kernel. */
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
