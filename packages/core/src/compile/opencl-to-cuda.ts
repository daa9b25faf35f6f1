import { PRELUDE } from './prelude.js';

// Every rewrite here keeps the line breaks, so that the compiler's log has the user's own line numbers.

const COMMENT_OR_LITERAL = /\/\/(?:\\\r?\n|.)*|\/\*[\s\S]*?\*\/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g;
/** A literal, to be left alone, or a qualifier, with a star if it is a pointer's target that it qualifies. */
const QUALIFIER = /"(?:\\.|[^"\\\n])*"|\b(?:__)?(kernel|global|local|constant|private)\b(?=[\w\s]*(\*)?)/g;
/** A kernel's head up to a last parameter that is a `__local` pointer; its type; its name; the rest up to the body. */
const LOCAL_PARAMETER =
  /(\b(?:__)?kernel\b[^;{}]*?)(?:,|(?<=\())(\s*(?:volatile\s+)?(?:__)?local\s[\w\s]*\*[\w\s]*?)\b(\w+)(\s*\)\s*\{)/g;

const lineBreaksOf = (text: string) => text.replace(/[^\n]/g, '');

function withoutComments(source: string): string {
  return source.replace(COMMENT_OR_LITERAL, (match) => {
    if (!match.startsWith('/')) return match;
    // Inside a macro, a comment's line breaks do not end the definition.
    return ` ${lineBreaksOf(match).replaceAll('\n', '\\\n')}`;
  });
}

/** CUDA has no such parameter, but one array whose size the launch gives. */
function withDynamicShared(source: string): string {
  return source.replace(LOCAL_PARAMETER, (_, head: string, type: string, name: string, tail: string) => {
    const pointer = type.replace(/\s+/g, ' ').replace(/\brestrict\b/, '');
    const array = 'extern __shared__ __align__(16) char dynamic_shared_bytes[];';
    return `${head}${lineBreaksOf(type)}${tail} ${array} auto ${name} = (${pointer})dynamic_shared_bytes;`;
  });
}

const DECLARATIONS: Record<string, string> = {
  kernel: 'extern "C" __global__',
  local: '__shared__',
  constant: '__constant__',
};

function withCudaQualifiers(source: string): string {
  return source.replace(QUALIFIER, (match, qualifier?: string, star?: string) => {
    if (!qualifier) return match;
    return star ? '' : (DECLARATIONS[qualifier] ?? '');
  });
}

/** OpenCL C as CUDA C++. */
export function translateSource(source: string): string {
  return PRELUDE + withCudaQualifiers(withDynamicShared(withoutComments(source)));
}

/** OpenCL's build options as NVRTC's. Those that only permit an optimisation or pick a version are dropped. */
export function translateOptions(options: readonly string[]): string[] {
  const kept = options.flatMap((option) => {
    if (option === '-cl-fast-relaxed-math') return '--use_fast_math';
    return option.startsWith('-cl-') ? [] : option;
  });
  return ['--device-as-default-execution-space', ...kept];
}
