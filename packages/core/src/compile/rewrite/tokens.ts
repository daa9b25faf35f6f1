import type { GpuError } from '#support';
import { compileError } from '../request.js';

/** A preprocessing token of C, and where it stands. */
export interface Token {
  readonly text: string;
  readonly file: string;
  readonly line: number;
  /** Whether white space comes before it. */
  readonly spaced: boolean;
  /** The macros whose expansion it came from, and which it therefore cannot invoke. */
  readonly hidden?: ReadonlySet<string> | undefined;
}

const LEXEME = new RegExp(
  [
    /(\/\/.*|\/\*[\s\S]*?\*\/|[^\S\n]+)/,
    /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/,
    /\.?\d(?:[eEpP][+-]|[\w.])*/,
    /[\p{L}_$][\p{L}\w$]*/u,
    /\.\.\.|<<=?|>>=?|->|\+\+|--|&&|\|\||##|::|[-+*/%&|^!=<>]=|\/\*|[\s\S]/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gu',
);

/** Joins each line that ends with a backslash to the next, and adds empty lines so that later ones keep their numbers. */
function spliced(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/^(?:.*\\[ \t]*\n)+.*/gm, (lines) => lines.replace(/\\[ \t]*\n/g, '') + lines.replace(/./g, ''));
}

/** The tokens of each line that has any. Comments count as white space. */
export function linesOf(text: string, file: string): Token[][] {
  const lines: Token[][] = [[]];
  let line = 1;
  let spaced = true;
  for (const [lexeme, blank] of spliced(text).matchAll(LEXEME)) {
    const token = { text: lexeme, file, line, spaced };
    if (lexeme === '/*') throw errorAt(token, 'this comment has no end');
    spaced = blank !== undefined || lexeme === '\n';
    if (!spaced) lines.at(-1)?.push(token);
    else if (lexeme.includes('\n')) line += lexeme.split('\n').length - 1;
    if (lexeme === '\n') lines.push([]);
  }
  return lines.filter((tokens) => tokens.length > 0);
}

export const isName = (text = '') => /^[\p{L}_$]/u.test(text);

/** The tokens as they were written, but for the amount of white space. */
export function spell(tokens: readonly Token[]): string {
  return tokens.map(({ text, spaced }, i) => (spaced && i > 0 ? ` ${text}` : text)).join('');
}

const DEPTH_CHANGE = new Map(Object.entries({ '(': 1, '[': 1, '{': 1, ')': -1, ']': -1, '}': -1 }));

/** 1 for a bracket that opens, -1 for one that closes, and otherwise 0. */
export const depthChange = ({ text }: Token) => DEPTH_CHANGE.get(text) ?? 0;

/** The index of the bracket that closes the one at `open`. */
export function closing(tokens: readonly Token[], open: number): number {
  for (let i = open, depth = 0; i < tokens.length; i++) {
    depth += depthChange(tokens[i] as Token);
    if (depth === 0) return i;
  }
  throw errorAt((tokens[open] ?? tokens.at(-1)) as Token, 'a bracket is not closed');
}

/** The items of the list in the brackets that open at `open`. */
export function itemsOf(tokens: readonly Token[], open: number): Token[][] {
  const items: Token[][] = [[]];
  let depth = 0;
  for (const token of tokens.slice(open + 1, closing(tokens, open))) {
    depth += depthChange(token);
    if (depth === 0 && token.text === ',') items.push([]);
    else items.at(-1)?.push(token);
  }
  return items;
}

export function errorAt({ file, line }: Token, message: string): GpuError {
  return compileError(`${file}(${line}): error: ${message}`);
}

/** The error for valid OpenCL C that has no exact translation. */
export function untranslatable(token: Token, construct: string): GpuError {
  return errorAt(token, `${construct} cannot be rewritten for NVRTC`);
}
