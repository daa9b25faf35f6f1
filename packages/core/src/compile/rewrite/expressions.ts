import { WIDTH_SENSITIVE } from './prelude.js';
import { closing, depthChange, type Token, untranslatable } from './tokens.js';

// This pass translates the expressions that are valid in both OpenCL C and C++, but mean something else.

const SHIFTS = new Map(
  Object.entries({
    '<<': '<< opencl::shift() <<',
    '>>': '>> opencl::shift() >>',
    '<<=': '<<= opencl::shift() =',
    '>>=': '>>= opencl::shift() =',
  }),
);
/** These give an `int` in C, and a `bool` in C++. */
const TRUTH_OPERATORS = /^([<>=!]=|[<>!]|&&|\|\||true|false)$/;
const DOUBLE_LITERAL = /^(?:(?:\d+\.\d*|\.\d+)(?:e[+-]?\d+)?|\d+e[+-]?\d+|0x[\da-f.]+p[+-]?\d+)$/i;

/** With `singlePrecision`, a literal such as `1.0` is a `float`. */
export function withCExpressions(tokens: Token[], singlePrecision: boolean): Token[] {
  const texts = tokens.map(({ text }) => {
    if (text.startsWith("'"))
      return /^'(.|\\.|\\x\w+|\\\d+)'$/.test(text) ? `((int)(signed char)${text})` : text;
    return SHIFTS.get(text) ?? (singlePrecision && DOUBLE_LITERAL.test(text) ? `${text}f` : text);
  });
  let widthMattersUntil = -1;
  for (const [i, token] of tokens.entries()) {
    if (token.text.startsWith('"') && /%[-+ #\d.]*v\d/.test(token.text))
      throw untranslatable(token, "a vector in printf's format");
    const isCall = tokens[i + 1]?.text === '(';
    if (token.text === 'sizeof')
      checkSizeof(tokens.slice(i + 1, (isCall ? closing(tokens, i + 1) : i + 1) + 1));
    if (isCall && (token.text === 'sizeof' || WIDTH_SENSITIVE.test(token.text)))
      widthMattersUntil = Math.max(widthMattersUntil, closing(tokens, i + 1));
    // C widens the operands of ?: to int, and C++ does not.
    if (token.text === '?' && i < widthMattersUntil) {
      texts[i] = '? +(';
      texts[colonOf(tokens, i)] = ') :';
    }
  }
  return tokens.map((token, i) => ({ ...token, text: texts[i] as string }));
}

function checkSizeof(operand: Token[]): void {
  for (let i = 0; i < operand.length; i++) {
    const token = operand[i] as Token;
    if (token.text === '[') i = closing(operand, i);
    if (TRUTH_OPERATORS.test(token.text))
      throw untranslatable(token, `sizeof of an expression with ${token.text}`);
  }
}

function colonOf(tokens: Token[], question: number): number {
  for (let i = question, open = 0; i < tokens.length; i++) {
    const token = tokens[i] as Token;
    if (depthChange(token) > 0) i = closing(tokens, i);
    open += Number(token.text === '?') - Number(token.text === ':');
    if (open === 0) return i;
  }
  throw untranslatable(tokens[question] as Token, 'a ? with no :');
}
