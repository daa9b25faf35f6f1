import { errorAt, isName, type Token } from './tokens.js';

/** The preprocessor computes with 64 bits, signed or not. */
interface Value {
  bits: bigint;
  unsigned: boolean;
}

type Operator = (a: bigint, b: bigint) => bigint | boolean;

/** From the loosest binding to the tightest. */
const LEVELS: Record<string, Operator>[] = [
  { '||': (a, b) => a !== 0n || b !== 0n },
  { '&&': (a, b) => a !== 0n && b !== 0n },
  { '|': (a, b) => a | b },
  { '^': (a, b) => a ^ b },
  { '&': (a, b) => a & b },
  { '==': (a, b) => a === b, '!=': (a, b) => a !== b },
  { '<': (a, b) => a < b, '>': (a, b) => a > b, '<=': (a, b) => a <= b, '>=': (a, b) => a >= b },
  { '<<': (a, b) => a << (b & 63n), '>>': (a, b) => a >> (b & 63n) },
  { '+': (a, b) => a + b, '-': (a, b) => a - b },
  { '*': (a, b) => a * b, '/': (a, b) => a / b, '%': (a, b) => a % b },
];

function typed(result: bigint | boolean, unsigned: boolean): Value {
  if (typeof result === 'boolean') return { bits: BigInt(result), unsigned: false };
  return { bits: unsigned ? BigInt.asUintN(64, result) : BigInt.asIntN(64, result), unsigned };
}

function literal(text: string): Value | undefined {
  if (/^'[ -[\]-~]'$/.test(text)) return typed(BigInt(text.charCodeAt(1)), false);
  const [, digits, suffix = ''] = /^(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)([ul]*)$/i.exec(text) ?? [];
  if (!digits) return undefined;
  const bits = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  return typed(bits, /u/i.test(suffix) || bits >= 2n ** 63n);
}

/** Computes an integer expression whose macros have been expanded. As in `#if`, any name that is left counts as 0. */
export function evaluate(tokens: readonly Token[], where: Token): bigint {
  let at = 0;
  const fail = () =>
    errorAt(where, `an integer expression cannot be read at ${tokens[at]?.text ?? 'its end'}`);
  const accept = (text: string) => tokens[at]?.text === text && ++at > 0;

  // `used` is false in the operand that &&, || or ?: skips, where dividing by zero is no error.
  function unary(used: boolean): Value {
    if (accept('!')) return typed(unary(used).bits === 0n, false);
    if (accept('+')) return unary(used);
    for (const sign of ['-', '~']) {
      if (!accept(sign)) continue;
      const { bits, unsigned } = unary(used);
      return typed(sign === '-' ? -bits : ~bits, unsigned);
    }
    if (accept('(')) {
      const value = conditional(used);
      if (!accept(')')) throw fail();
      return value;
    }
    const text = tokens[at]?.text ?? '';
    const value = isName(text) ? typed(text === 'true', false) : literal(text);
    if (!value) throw fail();
    at++;
    return value;
  }

  function binary(level: number, used: boolean): Value {
    const operators = LEVELS[level];
    if (!operators) return unary(used);
    let left = binary(level + 1, used);
    for (let sign = tokens[at]?.text; sign && Object.hasOwn(operators, sign); sign = tokens[at]?.text) {
      at++;
      const skipped = sign === (left.bits === 0n ? '&&' : '||');
      const right = binary(level + 1, used && !skipped);
      const unsigned = left.unsigned || (right.unsigned && sign !== '<<' && sign !== '>>');
      if (right.bits === 0n && (sign === '/' || sign === '%')) {
        if (used) throw errorAt(where, 'division by zero');
        continue;
      }
      const [a, b] = [typed(left.bits, unsigned).bits, typed(right.bits, unsigned).bits];
      left = typed((operators[sign] as Operator)(a, b), unsigned);
    }
    return left;
  }

  function conditional(used: boolean): Value {
    const test = binary(0, used);
    if (!accept('?')) return test;
    const holds = test.bits !== 0n;
    const yes = conditional(used && holds);
    if (!accept(':')) throw fail();
    const no = conditional(used && !holds);
    return typed((holds ? yes : no).bits, yes.unsigned || no.unsigned);
  }

  const { bits } = conditional(true);
  if (at < tokens.length) throw fail();
  return bits;
}
