import { type DType, dtypes, GpuError, isDType, isFloat, wrongType } from '#support';
import type { KernelDescription, NumericType, ParameterDescription } from './description.js';

/** The number of lanes that a vector may have. */
export type Lanes = 2 | 3 | 4 | 8 | 16;

/**
 * One parameter of a kernel: a scalar, a vector such as `f32x4`, a struct (`bytes`), a buffer that the kernel may write
 * and read, only reads (`const`) or writes whole without reading (`out`), or a `__local` pointer (`local`).
 */
export type ParameterType =
  | DType
  | `${DType}x${Lanes}`
  | 'bytes'
  | `${DType | 'void'}*`
  | `${'const' | 'out'} ${DType | 'void'}*`
  | 'local';

/** The parameters of a kernel, in order. */
export type Signature = readonly ParameterType[];

/** An entry of a signature that has been checked against its parameter. `name` is what errors call the argument. */
export type Parameter = { name: string } & (
  | ({ kind: 'scalar'; bytes: number } & NumericType)
  | ({ kind: 'vector'; bytes: number } & NumericType)
  | { kind: 'bytes'; bytes: number }
  | { kind: 'pointer'; dtype: DType | undefined; usage: 'read' | 'update' | 'overwrite' }
  | { kind: 'local' }
);

/** The limits of a `gpu::LaunchRecord`, in which each argument is rounded up to 8 bytes. */
const MAX_PARAMETERS = 256;
const MAX_ARGUMENT_BYTES = 4096;

const sizeOf = (dtype: DType) => dtypes[dtype].bytes;

function parse(entry: unknown, name: string, { bytes }: ParameterDescription): Parameter {
  if (entry === 'local') return { name, kind: 'local' };
  if (entry === 'bytes') return { name, kind: 'bytes', bytes };
  const [, qualifier, dtype, lanes, star] =
    (typeof entry === 'string' && /^(?:(const|out) )?(\w+?)(?:x(2|3|4|8|16)|(\*))?$/.exec(entry)) || [];
  if (star && (dtype === 'void' || isDType(dtype))) {
    const usage = !qualifier ? 'update' : qualifier === 'const' ? 'read' : 'overwrite';
    return { name, kind: 'pointer', dtype: dtype === 'void' ? undefined : dtype, usage };
  }
  if (!isDType(dtype) || qualifier) {
    const forms = "like 'f32', 'f32x4', 'f32*', 'const f32*' or 'out f32*', or 'void*', 'bytes' or 'local'";
    throw wrongType(`the type of ${name}`, forms, entry);
  }
  const count = Number(lanes ?? 1);
  // Three lanes take the room of four in OpenCL C, and of three in CUDA C++.
  const padded = count === 3 && bytes === 4 * sizeOf(dtype);
  return {
    name,
    kind: lanes ? 'vector' : 'scalar',
    dtype,
    lanes: count,
    bytes: (padded ? 4 : count) * sizeOf(dtype),
  };
}

/** A `ushort` also carries the 16-bit floats, which many kernels decode themselves. */
const carries = (actual: DType, given: DType) =>
  actual === given || (actual === 'u16' && isFloat(given) && sizeOf(given) === 2);

function pointsTo(given: DType, { dtype, lanes }: NumericType, exact: boolean): boolean {
  if (exact) return carries(dtype, given);
  // Kernels read data of any type as bytes, as integers, or in vectors of 16 bytes.
  const reinterprets = sizeOf(given) === 1 || sizeOf(dtype) === 1 || isFloat(given) !== isFloat(dtype);
  return reinterprets || sizeOf(given) === sizeOf(dtype) || (lanes > 1 && dtype !== 'f64');
}

function holds(given: NumericType, actual: NumericType, exact: boolean): boolean {
  if (given.lanes !== actual.lanes) return !exact && given.lanes === 1 && !isFloat(given.dtype);
  if (carries(actual.dtype, given.dtype)) return true;
  return !exact && (carries(given.dtype, actual.dtype) || !(isFloat(given.dtype) || isFloat(actual.dtype)));
}

/** With `plainAddresses`, as on CUDA, a pointer and a 64-bit integer may stand for each other. */
function fits(given: Parameter, actual: ParameterDescription, plainAddresses: boolean): boolean {
  const { kind, numeric, bytes, exact } = actual;
  if (given.kind === 'local' || kind === 'local') return given.kind === kind;
  const isAddress = (type?: NumericType) => plainAddresses && bytes === 8 && !(type && isFloat(type.dtype));
  if (given.kind === 'pointer') {
    if (kind !== 'pointer') return isAddress(numeric);
    return !given.dtype || !numeric || pointsTo(given.dtype, numeric, exact);
  }
  if (given.kind === 'bytes') return kind !== 'pointer' && bytes > 0;
  if (bytes === 0) return true;
  if (given.bytes !== bytes) return false;
  return kind === 'pointer'
    ? given.kind === 'scalar' && isAddress(given)
    : !numeric || holds(given, numeric, exact);
}

/** @throws `UNSUPPORTED` if no launch could pass one of the kernel's parameters. */
function assertLaunchable({ name, parameters }: KernelDescription): void {
  const index = parameters.findIndex(({ kind }) => kind === 'object');
  if (index >= 0) {
    const message = `Parameter ${index + 1} of ${name} is ${parameters[index]?.type}. Images, samplers, pipes and queues are objects of the OpenCL driver, and a launch passes only plain memory: take a __global pointer instead`;
    throw new GpuError('UNSUPPORTED', message, { operation: 'kernel' });
  }
  const bytes = parameters.reduce((sum, parameter) => sum + Math.ceil((parameter.bytes || 8) / 8) * 8, 0);
  if (parameters.length > MAX_PARAMETERS || bytes > MAX_ARGUMENT_BYTES)
    throw new RangeError(
      `A kernel takes at most ${MAX_PARAMETERS} parameters, of ${MAX_ARGUMENT_BYTES} bytes in all`,
    );
}

/** The signature that the compiler's description implies. */
export function inferSignature(kernel: KernelDescription): Signature {
  assertLaunchable(kernel);
  return kernel.parameters.map(({ kind, numeric, readOnly }): ParameterType => {
    if (kind === 'local') return 'local';
    if (kind === 'pointer') return `${readOnly ? 'const ' : ''}${numeric?.dtype ?? 'void'}*`;
    if (kind === 'value' && !numeric) return 'bytes';
    if (numeric) return numeric.lanes === 1 ? numeric.dtype : `${numeric.dtype}x${numeric.lanes as Lanes}`;
    throw new TypeError(
      `The compiler does not tell the parameter types of ${kernel.name}, as with PTX and extern "C". Give a signature: program.kernel('${kernel.name}', ['f32*', ...])`,
    );
  });
}

/** Parses a signature and checks it. */
export function checkSignature(
  kernel: KernelDescription,
  signature: readonly unknown[],
  plainAddresses: boolean,
): Parameter[] {
  assertLaunchable(kernel);
  const { name, parameters } = kernel;
  if (signature.length !== parameters.length)
    throw new TypeError(
      `${name} has ${parameters.length} parameters, but the signature has ${signature.length}`,
    );
  return parameters.map((actual, index) => {
    const given = parse(signature[index], `argument ${index + 1} of ${name}`, actual);
    if (fits(given, actual, plainAddresses)) return given;
    throw new TypeError(
      `The signature gives ${given.name} as '${signature[index]}', but it is ${actual.type}`,
    );
  });
}
