import type { BuildOptions } from '../options.js';
import { compileError, type Request } from '../request.js';
import {
  type RequiredBlocks,
  withCudaKernels,
  withKnownAttributes,
  withSharedMemory,
} from './declarations.js';
import { withCExpressions } from './expressions.js';
import { predefinedMacros } from './predefined.js';
import { PRELUDE } from './prelude.js';
import { preprocess } from './preprocessor.js';
import { isName, type Token, untranslatable } from './tokens.js';

/** OpenCL C as CUDA C++, with the options that NVRTC needs for it. */
export interface Translation {
  source: string;
  flags: string[];
  requiredBlocks: RequiredBlocks;
}

const KEYWORDS = new Map([
  ...['global', '__global', 'private', '__private'].map((word) => [word, ''] as const),
  ['constant', 'const'],
  ['__constant', 'const'],
  ['restrict', '__restrict__'],
]);

/** NVRTC would refuse these too, but less clearly. */
const MISSING_TYPES = /^(sampler_t|image[123]d\w*_t)$/;
/** CUDA has functions with these names and other results. */
const DIFFERENT_FUNCTIONS = /^(nan|remquo)$/;

/** These only allow an optimisation, or ask for what CUDA does anyway. */
const NEEDLESS_FLAGS =
  /^-cl-(std=CL\d\.\d|nv-.*|mad-enable|no-signed-zeros|finite-math-only|unsafe-math-optimizations|denorms-are-zero|strict-aliasing|opt-disable|kernel-arg-info|uniform-work-group-size|no-subgroup-ifp|fp32-correctly-rounded-divide-sqrt|single-precision-constant)$/;

/** Warnings that C++ gives for good OpenCL C: a repeated `const`, an unused item, a changed sign, CUDA's own `long4`. */
const QUIET_WARNINGS = [68, 83, 111, 128, 177, 186, 550, 1444];

function nvrtcFlags({ flags }: BuildOptions): string[] {
  const translated = flags.flatMap((flag) => {
    if (flag === '-cl-fast-relaxed-math') return '--use_fast_math';
    if (NEEDLESS_FLAGS.test(flag) || /^(-g|--?std=c\+\+(03|1\d))$/.test(flag)) return [];
    // From C++20 on a vector literal would compile, and set only the first lane. An included file would not be rewritten.
    if (/^(-cl-|-include|--pre-include|--?std=c\+\+)/.test(flag))
      throw compileError(`error: the option ${flag} cannot be rewritten for NVRTC`);
    return flag;
  });
  return [
    '--std=c++17',
    '--device-as-default-execution-space',
    `--diag-suppress=${QUIET_WARNINGS}`,
    ...translated,
  ];
}

/** Takes the pragmas out, but for `unroll`, which becomes a single token. */
function withoutPragmas(tokens: Token[], pragmas: string[]): Token[] {
  const output: Token[] = [];
  for (let i = 0; i < tokens.length; i++) {
    const token = tokens[i] as Token;
    if (token.text !== '_Pragma') {
      output.push(token);
      continue;
    }
    const pragma = tokens[i + 2]?.text.slice(1, -1).trim() ?? '';
    if (/^(pack|push_macro|pop_macro)\b/.test(pragma)) throw untranslatable(token, `#pragma ${pragma}`);
    if (/^unroll\b/.test(pragma)) output.push({ ...token, text: `_Pragma("${pragma}")` });
    pragmas.push(pragma);
    i += 3;
  }
  return output;
}

/** Whether `signed` or `unsigned` is among the words around the token at `index`. */
function hasSign(tokens: Token[], index: number): boolean {
  let i = index;
  while (isName(tokens[i - 1]?.text)) i--;
  for (; isName(tokens[i]?.text); i++) if (/^(un)?signed$/.test((tokens[i] as Token).text)) return true;
  return false;
}

function withCudaKeywords(tokens: Token[]): Token[] {
  return tokens.map((token, i) => {
    const { text } = token;
    if (MISSING_TYPES.test(text) || (DIFFERENT_FUNCTIONS.test(text) && tokens[i + 1]?.text === '('))
      throw untranslatable(token, text);
    // NVRTC's plain char follows the host's, which is unsigned on aarch64.
    if (text === 'char' && !hasSign(tokens, i)) return { ...token, text: 'signed char' };
    return { ...token, text: KEYWORDS.get(text) ?? text };
  });
}

/** Keeps every token on its line, so that NVRTC's log has the user's own file names and line numbers. */
function print(tokens: Token[]): string {
  let last: Token | undefined;
  const pieces = tokens.map((token) => {
    const lines = last?.file === token.file ? token.line - last.line : -1;
    last = token;
    if (lines === 0 || lines === 1) return (lines === 0 ? ' ' : '\n') + token.text;
    return `\n#line ${token.line} ${JSON.stringify(token.file)}\n${token.text}`;
  });
  return pieces.join('');
}

/**
 * Rewrites OpenCL C for NVRTC. The result computes what the source does, or does not compile.
 *
 * @throws `COMPILE` for a construct that would compile to something else.
 */
export async function translate(request: Request): Promise<Translation> {
  const { options } = request;
  const flags = nvrtcFlags(options);
  const pragmas: string[] = [];
  const requiredBlocks: RequiredBlocks = Object.create(null);
  let tokens = withoutPragmas(await preprocess(request, predefinedMacros(options.flags)), pragmas);
  tokens = withSharedMemory(withCudaKernels(withKnownAttributes(tokens), requiredBlocks));
  tokens = withCExpressions(
    withCudaKeywords(tokens),
    options.flags.includes('-cl-single-precision-constant'),
  );
  // Fusing a multiplication and an addition is never required, so it can be off for the whole program.
  if (pragmas.some((pragma) => /\bFP_CONTRACT\s+OFF\b/.test(pragma))) flags.push('--fmad=false');
  return { source: `${PRELUDE}${print(tokens)}\n}}\n`, flags, requiredBlocks };
}
