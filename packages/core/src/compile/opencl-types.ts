import { type DType, dtypes, isGpuError } from '#support';
import type { NativeKernelInfo, NativeParameter } from '../driver/compilers.js';
import type { KernelDescription, NumericType, ParameterDescription } from './description.js';

const SCALARS = new Map<string, DType>([
  ['char', 'i8'],
  ['uchar', 'u8'],
  ['short', 'i16'],
  ['ushort', 'u16'],
  ['int', 'i32'],
  ['uint', 'u32'],
  ['long', 'i64'],
  ['ulong', 'u64'],
  ['half', 'f16'],
  ['float', 'f32'],
  ['double', 'f64'],
]);
const OBJECTS = ['sampler_t', 'queue_t'];
/** What a typedef may stand for, other than a struct. */
const CANDIDATES = [
  ...[...SCALARS.keys()].flatMap((name) => ['', 2, 3, 4, 8, 16].map((lanes) => name + lanes)),
  'signed char',
  'sampler_t',
];

/** The meaning of a built-in type's name, such as `unsigned int` or `float4`. */
export function openClType(name: string): NumericType | undefined {
  const [, base = '', lanes = 1] =
    /^(\D+)(2|3|4|8|16)?$/.exec(name.replace(/^unsigned /, 'u').replace(/^signed /, '')) ?? [];
  const dtype = SCALARS.get(base);
  return dtype && { dtype, lanes: Number(lanes) };
}

/** What a type's name stands for: a built-in type if it has a `name`, and otherwise a struct. */
interface Resolved {
  name: string | undefined;
  bytes: number;
}

/** The name of a value's type, or of what a pointer points to. */
function baseOf({ kind, type }: NativeParameter): string {
  const bare = type.replace(/\b(const|volatile|restrict|__global|__constant)\b/g, '');
  return (kind === 'value' ? bare : bare.replace(/\*\s*$/, '').replace(/\[\d+\]/g, '')).trim();
}

function needsResolving(parameter: NativeParameter): boolean {
  const base = baseOf(parameter);
  if (openClType(base) || OBJECTS.includes(base)) return false;
  if (parameter.kind === 'value') return /^[\w ]+$/.test(base);
  return parameter.kind === 'pointer' && /^(enum )?\w+$/.test(base) && base !== 'void';
}

/**
 * OpenCL reports a typedef or a struct only by its name. So the source is built again with one more kernel for each
 * such type. Its parameter points to an array whose sizes, which OpenCL does report, say what the type is and how large.
 */
function probeSource(types: [name: string, byValue: boolean][]): string {
  const matches = (type: string) =>
    CANDIDATES.map((candidate, i) => {
      const term = `__builtin_types_compatible_p(${type}, ${candidate}) ? ${i + 2} :`;
      const extension = /^double/.test(candidate) ? 'fp64' : /^half\d/.test(candidate) && 'fp16';
      return extension ? `\n#ifdef cl_khr_${extension}\n${term}\n#endif\n` : term;
    }).join(' ');
  const kernels = types.map(
    ([type, byValue], i) =>
      `__kernel void gpu_streams_type_${i}(__global char (*gpu_streams_sizes)[${matches(type)} 1][${byValue ? `sizeof(${type}) + 1` : 1}]) {}`,
  );
  const undefine = CANDIDATES.filter((name) => !name.includes(' ')).map((name) => `#undef ${name}`);
  const enable = ['fp64', 'fp16'].map(
    (name) => `#ifdef cl_khr_${name}\n#pragma OPENCL EXTENSION cl_khr_${name} : enable\n#endif`,
  );
  return ['', '', ...undefine, ...enable, ...kernels, ''].join('\n');
}

/** Builds the program again with `suffix` after its source. */
export type Rebuild = (suffix: string) => Promise<NativeKernelInfo[]>;

async function resolveTypes(kernels: NativeKernelInfo[], rebuild: Rebuild): Promise<Map<string, Resolved>> {
  const byValue = new Map<string, boolean>();
  for (const parameter of kernels.flatMap(({ parameters }) => parameters).filter(needsResolving)) {
    const base = baseOf(parameter);
    byValue.set(base, byValue.get(base) || parameter.kind === 'value');
  }
  const resolved = new Map<string, Resolved>();
  if (byValue.size === 0) return resolved;
  // With a compiler that cannot build the probe, the types stay unknown.
  const probes = await rebuild(probeSource([...byValue])).catch((error) => {
    if (isGpuError(error, 'COMPILE')) return [];
    throw error;
  });
  for (const [i, type] of [...byValue.keys()].entries()) {
    const probe = probes.find(({ symbol }) => symbol === `gpu_streams_type_${i}`);
    const sizes = /\[(\d+)\]\s*\[(\d+)\]/.exec(probe?.parameters[0]?.type ?? '');
    if (sizes) resolved.set(type, { name: CANDIDATES[Number(sizes[1]) - 2], bytes: Number(sizes[2]) - 1 });
  }
  return resolved;
}

function describeParameter(
  parameter: NativeParameter,
  resolved: Resolved | undefined,
  strict: boolean,
): ParameterDescription {
  const base = baseOf(parameter);
  const name = resolved?.name ?? base;
  const numeric = openClType(name);
  const isValue = parameter.kind === 'value';
  const builtInBytes = numeric ? dtypes[numeric.dtype].bytes * (numeric.lanes === 3 ? 4 : numeric.lanes) : 0;
  const bytes = isValue ? builtInBytes || (resolved?.bytes ?? 0) : 8;
  let type = (parameter.kind === 'local' ? '__local ' : '') + parameter.type;
  if (resolved?.name) type += ` (${resolved.name}${isValue ? '' : '*'})`;
  else if (isValue && resolved) type += ` (${bytes} bytes)`;
  let kind: ParameterDescription['kind'] = parameter.kind || 'unknown';
  if (OBJECTS.includes(name)) kind = 'object';
  else if (bytes === 0) kind = 'unknown';
  return {
    kind,
    type,
    bytes,
    numeric,
    readOnly: parameter.readOnly,
    exact: strict && name === base && !!numeric,
  };
}

/** Describes the kernels of an OpenCL program. With `strict`, a signature must match a built-in type exactly. */
export async function describeOpenClKernels(
  kernels: NativeKernelInfo[],
  rebuild: Rebuild,
  strict: boolean,
): Promise<KernelDescription[]> {
  const types = await resolveTypes(kernels, rebuild);
  return kernels.map(({ declaration, parameters, ...limits }) => ({
    ...limits,
    name: declaration,
    aliases: [],
    parameters: parameters.map((parameter) =>
      describeParameter(parameter, types.get(baseOf(parameter)), strict),
    ),
  }));
}
