// Tells from a program's text which of its kernels may depend on their work-groups. It looks at every branch of an
// `#if`, and errs only towards "may".

import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { outsideIncludes } from './includes.js';
import type { Request } from './request.js';

/** OpenCL C's words for groups and their memory, and CUDA's, which the rewrite lets through. */
const GROUP_WORD =
  /^(_*local|barrier|_*asm_*|get_\w*(local|group|linear)\w*|\w*(work|sub)_group_\w+|thread_?Idx|block(Idx|Dim)|gridDim|__shared__|__\w*sync\w*)$/;
/** In a program that pastes tokens, any part of such a word counts. */
const GROUP_FRAGMENT = /local|group|linear|barrier|asm|Idx|Dim|shared|sync/;
const COMMENT_OR_LITERAL = /\/\*[\s\S]*?\*\/|\/\/.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g;
const DIRECTIVE = /^[ \t]*#.*/gm;
const MAX_INCLUDED_FILES = 256;

const wordsOf = (text: string): string[] => text.match(/[A-Za-z_]\w*/g) ?? [];

/** The text of every file that the program may include from the disk, or undefined if that cannot be told. */
async function includedTexts(request: Request): Promise<string[] | undefined> {
  const { folders, flags } = request.options;
  if (flags.some((flag) => flag.includes('include'))) return undefined;
  const texts = new Map<string, string>();
  const pending = outsideIncludes(request).map((name) => ({ name, beside: '.' }));
  for (const { name, beside } of pending) {
    if (!name || texts.size > MAX_INCLUDED_FILES) return undefined;
    const paths = [name, ...[beside, ...folders].map((folder) => join(folder, name))];
    for (const path of paths.filter((candidate) => !texts.has(candidate))) {
      const source = await readFile(path, 'latin1').catch(() => undefined);
      if (source === undefined) continue;
      texts.set(path, source);
      for (const inner of outsideIncludes({ ...request, source, headers: new Map() }))
        pending.push({ name: inner, beside: dirname(path) });
    }
  }
  return [...texts.values()];
}

/** For each name, the words of its definitions. Undefined unless the text is plainly a list of declarations. */
function definitionsOf(text: string): Map<string, string[]> | undefined {
  const definitions = new Map<string, string[]>();
  const define = (name: string, words: string[]) =>
    definitions.set(name, words.concat(definitions.get(name) ?? []));
  for (const directive of text.match(DIRECTIVE) ?? []) {
    const [keyword, name, ...words] = wordsOf(directive);
    if (keyword !== 'define' || !name) continue;
    if (/[{}]/.test(directive)) return undefined; // It may define a function whose name only its arguments tell.
    define(name, words);
  }
  const macros = new Set(definitions.keys());
  const code = text.replace(DIRECTIVE, '');
  let [start, body, depth] = [0, -1, 0];
  for (const { 0: mark, index } of code.matchAll(/[{};]/g)) {
    if (mark === '{' && depth++ === 0) body = index;
    if (mark === '}' && --depth < 0) return undefined;
    if (depth > 0) continue;
    const head = code.slice(start, Math.max(body, start));
    const names = head.match(/\b(?!__attribute)\w+(?=\s*\()/g) ?? [];
    // Where a macro writes part of a function's head, that function's name is not known.
    if (names.some((name) => macros.has(name))) return undefined;
    const words = wordsOf(code.slice(start, index));
    if (body >= 0 && names.length === 0 && wordsOf(head).some((word) => macros.has(word))) return undefined;
    for (const name of names) define(name, words);
    [start, body] = [index + 1, -1];
  }
  return depth === 0 ? definitions : undefined;
}

/** Resolves with a function that tells whether the kernel of a name is sure never to look at its work-group. */
export async function findGroupFreeKernels(request: Request): Promise<(kernel: string) => boolean> {
  const included = await includedTexts(request);
  if (!included) return () => false;
  const macros = request.options.macros.map(({ name, value = '' }) => `#define ${name} ${value}`);
  const text = [...macros, request.source, ...request.headers.values(), ...included]
    .map((part) => part.replace(/\\\r?\n/g, '').replace(COMMENT_OR_LITERAL, ' '))
    .join('\n');
  if (text.includes('##')) return () => !GROUP_FRAGMENT.test(text);
  if (!wordsOf(text).some((word) => GROUP_WORD.test(word))) return () => true;
  const definitions = definitionsOf(text);
  return (kernel) => {
    if (!definitions?.has(kernel)) return false;
    const reached = new Set([kernel]);
    for (const name of reached) for (const word of definitions.get(name) ?? []) reached.add(word);
    return ![...reached].some((word) => GROUP_WORD.test(word));
  };
}
