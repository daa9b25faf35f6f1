import { errorAt, isName, itemsOf, linesOf, spell, type Token } from './tokens.js';

interface Macro {
  /** Absent for a macro without brackets. */
  parameters: string[] | undefined;
  variadic: boolean;
  body: Token[];
}

/** Bounds the time that a runaway macro can hold the thread. */
const MAX_EXPANDED_TOKENS = 2 ** 20;
const MAX_NESTING = 256;

type Names = ReadonlySet<string>;

/** Most tokens have one of a few sets of hidden names, so each set that adds a name to another is made once. */
const extensions = new WeakMap<Names, Map<string, Names>>();

function withName(names: Names, name: string): Names {
  if (names.has(name)) return names;
  const known = extensions.get(names) ?? new Map<string, Names>();
  const extended = known.get(name) ?? new Set([...names, name]);
  extensions.set(names, known.set(name, extended));
  return extended;
}

/** The macros of one translation unit, and their expansion as C99 defines it. */
export class Macros {
  readonly #defined = new Map<string, Macro>();
  readonly #noNames: Names = new Set();
  #expandedTokens = 0;

  has(name: string): boolean {
    return this.#defined.has(name) || name === '__LINE__' || name === '__FILE__';
  }

  /** Takes the tokens that follow `#define`. */
  define(name: Token, rest: Token[]): void {
    if (rest[0]?.text !== '(' || rest[0].spaced) {
      this.#defined.set(name.text, { parameters: undefined, variadic: false, body: rest });
      return;
    }
    const items = itemsOf(rest, 0).filter((item) => item.length > 0);
    this.#defined.set(name.text, {
      parameters: items.map(([first]) => (isName(first?.text) ? (first as Token).text : '__VA_ARGS__')),
      variadic: items.at(-1)?.at(-1)?.text === '...',
      body: rest.slice(rest.findIndex(({ text }) => text === ')') + 1),
    });
  }

  undefine(name: string): void {
    this.#defined.delete(name);
  }

  /** Replaces every macro in the tokens. In a condition, `defined` is replaced too, by 0 or 1. */
  expand(tokens: readonly Token[], inCondition = false, nesting = 0): Token[] {
    const output: Token[] = [];
    const unread = [...tokens].reverse();
    for (let token = unread.pop(); token; token = unread.pop()) {
      const macro = token.hidden?.has(token.text) ? undefined : this.#defined.get(token.text);
      if (!macro || (macro.parameters && unread.at(-1)?.text !== '(')) {
        output.push(this.#builtIn(token, unread, inCondition));
        continue;
      }
      const { args, last } = macro.parameters
        ? takeArguments(token, macro, unread)
        : { args: [], last: token };
      const replacement = substitute(macro, args, (arg) => this.expand(arg, inCondition, nesting + 1));
      this.#expandedTokens += replacement.length + args.reduce((sum, arg) => sum + arg.length, 0) + 1;
      if (this.#expandedTokens > MAX_EXPANDED_TOKENS || nesting > MAX_NESTING)
        throw errorAt(token, `macros expand past ${MAX_EXPANDED_TOKENS} tokens or ${MAX_NESTING} levels`);
      const shared = token.hidden === last.hidden ? token.hidden : this.#common(token, last);
      const hidden = withName(shared ?? this.#noNames, token.text);
      for (let i = replacement.length - 1; i >= 0; i--) {
        const { text, spaced, hidden: own } = replacement[i] as Token;
        unread.push({
          text,
          file: token.file,
          line: token.line,
          spaced: i === 0 ? token.spaced : spaced,
          hidden: own ? [...own].reduce(withName, hidden) : hidden,
        });
      }
    }
    return output;
  }

  #common(a: Token, b: Token): Names {
    return [...(a.hidden ?? [])].filter((name) => b.hidden?.has(name)).reduce(withName, this.#noNames);
  }

  #builtIn(token: Token, unread: Token[], inCondition: boolean): Token {
    if (token.text === '__LINE__') return { ...token, text: String(token.line) };
    if (token.text === '__FILE__') return { ...token, text: JSON.stringify(token.file) };
    if (!inCondition || token.text !== 'defined') return token;
    const name = unread.at(-1)?.text === '(' ? unread.splice(-3)[1] : unread.pop();
    if (!name || !isName(name.text)) throw errorAt(token, '"defined" needs the name of a macro');
    return { ...token, text: this.has(name.text) ? '1' : '0' };
  }
}

/** Takes a call's arguments off the end of `unread`. Only round brackets protect a comma. */
function takeArguments(name: Token, { parameters = [], variadic }: Macro, unread: Token[]) {
  const args: Token[][] = [[]];
  unread.pop();
  for (let depth = 0, token = unread.pop(); token; token = unread.pop()) {
    if (token.text === ')' && depth === 0) {
      if (variadic && args.length === parameters.length - 1) args.push([]);
      if (args.length === parameters.length || (args.length === 1 && !parameters.length && !args[0]?.length))
        return { args, last: token };
      throw errorAt(name, `the macro ${name.text} takes ${parameters.length} arguments, not ${args.length}`);
    }
    depth += Number(token.text === '(') - Number(token.text === ')');
    if (token.text === ',' && depth === 0 && !(variadic && args.length === parameters.length)) args.push([]);
    else args.at(-1)?.push(token);
  }
  throw errorAt(name, `the arguments of the macro ${name.text} have no end`);
}

/** A macro's body with its arguments put in, and with `#` and `##` carried out. */
function substitute(macro: Macro, args: Token[][], expand: (arg: Token[]) => Token[]): Token[] {
  const { body, parameters = [] } = macro;
  if (args.length === 0 && !body.some(({ text }) => text === '##')) return body;
  const argumentFor = (token?: Token) => args[parameters.indexOf(token?.text ?? '')];
  const pieces: Token[][] = [];
  for (let i = 0; i < body.length; i++) {
    const pastes = body[i]?.text === '##' && i + 1 < body.length;
    const token = body[pastes ? ++i : i] as Token;
    const quoted = token.text === '#' ? argumentFor(body[i + 1]) : undefined;
    const argument = argumentFor(token);
    let piece = [token];
    if (quoted) {
      piece = [{ ...token, text: `"${spell(quoted).replace(/["\\]/g, '\\$&')}"` }];
      i++;
    } else if (argument) {
      piece = pastes || body[i + 1]?.text === '##' ? argument : expand(argument);
      piece = piece.map((part, at) => (at === 0 ? { ...part, spaced: token.spaced } : part));
    }
    const left = pastes ? (pieces.pop() ?? []) : [];
    // GNU C: in ", ## __VA_ARGS__" nothing is pasted, and the comma goes if there are no such arguments.
    if (macro.variadic && token.text === parameters.at(-1) && left.at(-1)?.text === ',') {
      pieces.push(piece.length > 0 ? [...left, ...piece] : left.slice(0, -1));
    } else pieces.push(paste(left, piece));
  }
  return pieces.flat();
}

function paste(left: Token[], right: Token[]): Token[] {
  const [before, after] = [left.at(-1), right[0]];
  if (!before || !after) return [...left, ...right];
  const text = before.text + after.text;
  if (linesOf(text, before.file).flat().length !== 1)
    throw errorAt(before, `## makes ${text}, which is no token`);
  return [...left.slice(0, -1), { ...before, text, hidden: undefined }, ...right.slice(1)];
}
