import { guardPtx } from './partial-blocks.js';
import { compileError } from './request.js';

// NVIDIA's OpenCL compiler writes PTX for its own runtime. These edits make it run under CUDA's. They rest on
// conventions that are not documented, so PTX that uses any other is refused, and conventions.ts checks the rest.

/** The dynamic shared memory, in which a launch lays out the `__local` arguments. */
const LOCAL_BYTES = '__gpu_streams_local_bytes';

/**
 * What OpenCL's runtime puts in `%envreg0` onwards: the offsets of the first group and of the first work-item,
 * the number of groups, and the number of axes.
 */
const ENVIRONMENT = ['0', '0', '0', '0', '0', '0', '%nctaid.x', '%nctaid.y', '%nctaid.z', '3'];

/** A kernel and its parameters, up to the brace that ends it: one that starts a line and comes before a directive. */
const ENTRY =
  /^(?:\.visible )?\.entry [\w$]+\s*\(([^)]*)\)[^;{]*\{[\s\S]*?^\}(?=(?:\s|\/\/.*\n)*(?:^\.|(?![\s\S])))/gm;
/** A function's declaration without a body, and its name. */
const PROTOTYPE = /^(?:\.extern )?(\.func\s+(?:\([^)]*\)\s*)?([\w$]+)\s*(?:\([^)]*\)\s*)?;)/gm;
const TEXT = /^(\.global \.align 1 \.b8 [\w$]+\[(\d+)\])(?: = \{([\d, ]*)\})?;/gm;

const unknownConvention = (what: string) =>
  compileError(`error: the program needs ${what}, which only OpenCL's own runtime provides`);

const literally = (name: string) => name.replaceAll('$', '\\$');

function withEnvironment(ptx: string): string {
  return ptx.replace(/%envreg(\d+)/g, (register, index) => {
    const value = ENVIRONMENT[Number(index)];
    if (value === undefined) throw unknownConvention(`the register ${register}`);
    return value;
  });
}

/** A `__constant` pointer is given an ordinary buffer, so all such memory must be global. */
function withoutConstantSpace(ptx: string): string {
  return ptx.replace(/\bld\.const\b/g, 'ld.global.nc').replace(/\.const\b/g, '.global');
}

/** Makes each load of a `__local` parameter, which a launch gives as an offset, add the memory's address. */
function withLocalBase(ptx: string, parameter: string): string {
  const name = literally(parameter);
  const loads = new RegExp(`\\bld\\.param\\.[ub](32|64)\\s+(%\\w+), \\[${name}\\];`, 'g');
  if (new RegExp(`(?<![\\w$])${name}(?<!\\.ptr .*)(?![\\w$])`).test(ptx.replace(loads, '')))
    throw unknownConvention(`an indirect use of the __local parameter ${parameter}`);
  return ptx.replace(
    loads,
    (load, bits, to) =>
      `${load} { .reg .u${bits} %base; mov.u${bits} %base, ${LOCAL_BYTES}; add.u${bits} ${to}, ${to}, %base; }`,
  );
}

/** Drops the kernels that take images, which cannot be launched, and gives the rest plain parameters. */
function withPlainParameters(ptx: string): string {
  const kept = ptx.replace(ENTRY, (entry, parameters) =>
    /\.(tex|surf|sampler)ref\b/.test(parameters) ? '' : entry,
  );
  const locals = new Set(
    Array.from(kept.matchAll(/\.ptr \.shared(?: \.align \d+)? ([\w$]+)/g), ([, name]) => name as string),
  );
  const edited = [...locals]
    .reduce(withLocalBase, kept)
    .replace(/ \.ptr \.(global|shared)( \.align \d+)?/g, '');
  const left = /^\s*\.param .*\.(ptr|texref|surfref|samplerref)\b.*/m.exec(edited);
  if (left) throw unknownConvention(`the parameter "${left[0].trim()}"`);
  return edited.replace(/^\.address_size 64$/m, `$&\n.extern .shared .align 128 .b8 ${LOCAL_BYTES}[];`);
}

const withGuards = (ptx: string) =>
  ptx.replace(ENTRY, (entry) => entry.replace('{', () => `{\n${guardPtx()}`));

/** Removes the samplers that only dropped kernels used, since CUDA loads no module that has one. */
function withoutSamplers(ptx: string): string {
  return ptx.replace(/^\.global \.samplerref ([\w$]+).*/gm, (line, name: string) =>
    new RegExp(`[[,] ?${literally(name)}[,\\]]`).test(ptx) ? line : '',
  );
}

/** Only `vprintf` may be left for the driver to supply. It crashes on one that is not declared `.extern`. */
function withExternalFunctions(ptx: string): string {
  return ptx.replace(PROTOTYPE, (prototype, declaration: string, name: string) => {
    if (name === 'vprintf') return `.extern ${declaration}`;
    if (new RegExp(`\\s${literally(name)}\\s*(\\([^)]*\\)\\s*)?(\\.\\w+\\s*)*\\{`).test(ptx))
      return prototype;
    throw unknownConvention(`the function ${name}`);
  });
}

/** CUDA's `printf` needs its format's final zero spelt out, and returns a count where OpenCL's returns 0. */
function withCudaPrintf(ptx: string): string {
  if (!/\bvprintf\b/.test(ptx)) return ptx;
  return ptx
    .replace(TEXT, (_, declaration: string, size: string, values?: string) => {
      const bytes = values?.split(',').map(Number) ?? [];
      if (/%[-+ #\d.]*v\d/.test(Buffer.from(bytes).toString().replaceAll('%%', '')))
        throw unknownConvention("a vector in printf's format");
      return `${declaration} = {${(bytes.length < Number(size) ? [...bytes, 0] : bytes).join(', ')}};`;
    })
    .replace(/\bvprintf,\s*\([^)]*\);\s*ld\.param\.b32\s+(%\w+), \[[^\]]*\];/g, '$& shr.s32 $1, $1, 31;');
}

/**
 * The driver's PTX for an OpenCL program, as PTX that CUDA loads.
 *
 * @throws `COMPILE` if it relies on OpenCL's runtime in a way that is not known here.
 */
export function adaptPtx(ptx: string): string {
  if (!/^\.address_size 64$/m.test(ptx)) throw unknownConvention('a binary format other than 64-bit PTX');
  const code = ptx.replace(/^\.metadata_section\b[\s\S]*?^\} \/\/ end of \.metadata_section$/m, '');
  const plain = withoutSamplers(withPlainParameters(withoutConstantSpace(withEnvironment(code))));
  return withGuards(withCudaPrintf(withExternalFunctions(plain)));
}
