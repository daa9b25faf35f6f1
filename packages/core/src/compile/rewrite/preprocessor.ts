import { readFile } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { directivesOf } from '../options.js';
import { type Request, SOURCE_NAME } from '../request.js';
import { evaluate } from './evaluate.js';
import { Macros } from './macros.js';
import { errorAt, isName, linesOf, spell, type Token, untranslatable } from './tokens.js';

const MAX_INCLUDE_DEPTH = 200;

/** An `#if` whose `#endif` has not come yet. */
interface Conditional {
  start: Token;
  active: boolean;
  /** Whether no later branch can be taken. */
  decided: boolean;
}

/**
 * The C preprocessor, which NVRTC does not offer on its own. The rewrite runs after it, so that no macro or
 * included file can hide a construct. A `#pragma` comes out as `_Pragma("...")`.
 */
export function preprocess(request: Request, predefined: string): Promise<Token[]> {
  return new Preprocessor(request).run(predefined);
}

class Preprocessor {
  readonly #request: Request;
  readonly #macros = new Macros();
  readonly #includedOnce = new Set<string>();
  readonly #output: Token[][] = [];
  /** Lines that are not expanded yet, since a macro's arguments may go on in the next. */
  readonly #pending: Token[][] = [];

  constructor(request: Request) {
    this.#request = request;
  }

  async run(predefined: string): Promise<Token[]> {
    await this.#read(predefined + directivesOf(this.#request.options.macros), 'options', 0);
    await this.#read(this.#request.source, SOURCE_NAME, 0);
    this.#flush();
    return this.#output.flat();
  }

  #flush(): void {
    this.#output.push(this.#macros.expand(this.#pending.splice(0).flat()));
  }

  async #read(text: string, path: string, depth: number): Promise<void> {
    const open: Conditional[] = [];
    let renumber = (token: Token) => token;
    for (const physical of linesOf(text, path)) {
      const line = physical.map(renumber);
      const [first, name, ...rest] = line as [Token, ...Token[]];
      const active = open.at(-1)?.active ?? true;
      if (first.text !== '#') {
        if (active) this.#pending.push(line);
      } else if (name && /^(if|ifdef|ifndef|elif|else|endif)$/.test(name.text)) {
        this.#branch(name, rest, open);
      } else if (name && active) {
        this.#flush();
        if (name.text === 'include') await this.#include(name, rest, path, depth);
        else if (name.text === 'line') renumber = this.#renumbering(name, rest, physical[0] as Token);
        else this.#obey(name, rest, path);
      }
    }
    if (open[0]) throw errorAt(open[0].start, `#${open[0].start.text} has no #endif`);
  }

  #branch(directive: Token, rest: Token[], open: Conditional[]): void {
    const { text } = directive;
    if (text.startsWith('if'))
      open.push({ start: directive, active: false, decided: open.at(-1)?.active === false });
    const conditional = text === 'endif' ? open.pop() : open.at(-1);
    if (!conditional) throw errorAt(directive, `#${text} has no #if`);
    if (text === 'endif') return;
    conditional.active = !conditional.decided && this.#holds(directive, rest);
    conditional.decided ||= conditional.active;
  }

  #holds(directive: Token, rest: Token[]): boolean {
    const { text } = directive;
    if (text === 'else') return true;
    if (text.endsWith('def')) return this.#macros.has(macroName(directive, rest).text) === (text === 'ifdef');
    return evaluate(this.#macros.expand(rest, true), directive) !== 0n;
  }

  #obey(directive: Token, rest: Token[], path: string): void {
    switch (directive.text) {
      case 'define':
        this.#macros.define(macroName(directive, rest), rest.slice(1));
        return;
      case 'undef':
        this.#macros.undefine(macroName(directive, rest).text);
        return;
      case 'pragma': {
        const words = spell(rest[0]?.text === 'unroll' ? this.#macros.expand(rest) : rest);
        if (words === 'once') this.#includedOnce.add(path);
        this.#output.push(
          ['_Pragma', '(', JSON.stringify(words), ')'].map((text) => ({ ...directive, text })),
        );
        return;
      }
      case 'warning':
      case 'error':
        if (directive.text === 'warning' && !this.#request.options.warningsAreErrors) return;
        throw errorAt(directive, `#${directive.text} ${spell(rest)}`);
      default:
        throw untranslatable(directive, `#${directive.text}`);
    }
  }

  #renumbering(directive: Token, rest: Token[], physical: Token): (token: Token) => Token {
    const [number, name] = this.#macros.expand(rest);
    if (!/^\d+$/.test(number?.text ?? '')) throw errorAt(directive, '#line needs a number');
    const shift = Number(number?.text) - physical.line - 1;
    const file = name?.text.slice(1, -1) ?? directive.file;
    return (token) => ({ ...token, file, line: token.line + shift });
  }

  async #include(directive: Token, rest: Token[], from: string, depth: number): Promise<void> {
    const written = spell(isName(rest[0]?.text) ? this.#macros.expand(rest) : rest);
    const name = /^["<](.+)[">]$/.exec(written)?.[1];
    if (!name) throw errorAt(directive, '#include needs the name of a file');
    if (depth >= MAX_INCLUDE_DEPTH) throw errorAt(directive, `#include is nested ${depth} deep`);
    const { headers, options } = this.#request;
    const inFolders = (...folders: string[]) =>
      isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name));
    const beside = written.startsWith('"') && from !== SOURCE_NAME ? [dirname(from)] : [];
    const header = inFolders(...beside, '.').find((path) => headers.has(path));
    for (const path of header ? [header] : inFolders(...beside, ...options.folders, '.')) {
      if (this.#includedOnce.has(path)) return;
      const text = headers.get(path) ?? (await readFile(path, 'utf8').catch(() => undefined));
      if (text !== undefined) return this.#read(text, path, depth + 1);
    }
    throw errorAt(directive, `the file ${written} was not found`);
  }
}

function macroName(directive: Token, [name]: Token[]): Token {
  if (!name || !isName(name.text)) throw errorAt(directive, `#${directive.text} needs the name of a macro`);
  return name;
}
