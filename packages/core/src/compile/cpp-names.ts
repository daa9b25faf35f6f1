import type { DType } from '#support';
import type { NativeKernelInfo } from '../driver/compilers.js';
import type { KernelDescription, NumericType, ParameterDescription } from './description.js';
import { openClType } from './opencl-types.js';

// A mangled symbol holds the types of a kernel's parameters, with every typedef resolved.

const scalar = (dtype: DType, lanes = 1): NumericType => ({ dtype, lanes });

/** The types that OpenCL C lacks or spells differently. CUDA's vectors have OpenCL's names. */
const CPP_TYPES = new Map<string, NumericType>([
  ['bool', scalar('u8')],
  ['char', scalar(process.arch === 'arm64' ? 'u8' : 'i8')],
  ['__half', scalar('f16')],
  ['__half2', scalar('f16', 2)],
  ['__nv_bfloat16', scalar('bf16')],
  ['__nv_bfloat162', scalar('bf16', 2)],
]);

/** Namespaces that the source does not name: anonymous ones, NVRTC's for static items, and the rewrite's. */
const HIDDEN_SCOPES = /\(anonymous namespace\)::|\b_INTERNAL_\w+::|\bopencl::program::/g;

/** A demangled name as the source would write it. */
export const sourceName = (demangled: string) => demangled.replace(HIDDEN_SCOPES, '');

/** The text with everything inside brackets blanked out. */
function outline(text: string): string {
  let depth = 0;
  return text.replace(/./g, (character) => {
    if (')>]}'.includes(character)) depth--;
    const shown = depth === 0 ? character : '_';
    if ('(<[{'.includes(character)) depth++;
    return shown;
  });
}

/** Splits `void gemm<32, (Mode)1>(float*, int)` into the name and the parameters' types. */
function parseDeclaration(declaration: string): { name: string; types: string[] } | undefined {
  const shape = outline(declaration);
  const open = shape.lastIndexOf('(');
  if (open < 0 || !shape.endsWith(')')) return undefined;
  // Only a template has its return type.
  const name = declaration.slice(shape.lastIndexOf(' ', open) + 1, open);
  const list = declaration.slice(open + 1, -1);
  const types = Array.from(outline(list).matchAll(/[^,]+/g), ({ 0: { length }, index }) =>
    list.slice(index, index + length).trim(),
  );
  return { name, types };
}

function numericType(name: string): NumericType | undefined {
  const bare = name.replace(/ (const|volatile)\b/g, '').replace(/^opencl::/, '');
  return (
    CPP_TYPES.get(bare) ?? openClType(bare.replace(/long ?long/, 'long').replace(/(?<=\D)1$|_(16|32)a$/, ''))
  );
}

function describeParameter(demangled: string | undefined, bytes: number): ParameterDescription {
  const type = sourceName(demangled ?? `${bytes} bytes wide`);
  const common = { type, bytes, readOnly: false, exact: false };
  if (demangled === undefined) return { ...common, kind: 'unknown' };
  if (type === 'opencl::local_pointer') return { ...common, kind: 'local', type: 'a __local pointer' };
  const target = /^(.*?)(?:[*&]| \(\*\) (?:\[\d+\])+)(?: restrict)?$/.exec(type)?.[1];
  if (target === undefined) return { ...common, kind: 'value', numeric: numericType(type) };
  return {
    ...common,
    kind: 'pointer',
    numeric: numericType(target),
    readOnly: / const( volatile)?$/.test(target),
  };
}

/** Describes a kernel that CUDA has loaded. The parameters of one whose symbol is not mangled are `unknown`. */
export function describeCudaKernel({
  declaration,
  parameters,
  ...limits
}: NativeKernelInfo): KernelDescription {
  const { name = declaration, types = [] } = parseDeclaration(declaration) ?? {};
  const typed = types.length === parameters.length;
  return {
    ...limits,
    name: sourceName(name),
    aliases: [name],
    parameters: parameters.map(({ size }, i) => describeParameter(typed ? types[i] : undefined, size)),
  };
}
