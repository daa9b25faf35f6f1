// `JSON.parse` rounds long integers, cannot tell 1.0 from 1, and refuses the NaN and Infinity that Python writes. So
// each such number is first replaced by something that it reads well.

import { randomBytes } from 'node:crypto';

/** Starts a string that stands for a number. No text starts so, since it is half of a surrogate pair, and random. */
const MARK = `\udc00${randomBytes(3).toString('base64')}`;
const LONG = String.raw`[1-9]\d{15,}(?:\.\d+)?|NaN|Inf(?:inity)?`;
const WHOLE_FLOAT = String.raw`(?:0|[1-9]\d*)(?:\.0+|(?:\.\d+)?[eE]\+?\d+)`;
/** The parts of a replaced row are joined this many at a time, since each takes more memory than its text. */
const MAX_PARTS = 4096;

/** Makes a row's text ready for `JSON.parse`. */
export type Rewrite = (text: string) => string;

const marked = (literal: string) => `"${MARK}${literal}"`;

export const FOR_VALUES = rewriting(LONG, marked);
/** To its type, one float is as good as another. */
export const FOR_TYPES = rewriting(`${LONG}|${WHOLE_FLOAT}`, (literal) =>
  /^-?\d+$/.test(literal) ? marked(literal) : '0.5',
);

function rewriting(numbers: string, replace: (literal: string) => string): Rewrite {
  const hint = new RegExp(String.raw`[:,[]\s*-?(?:${numbers})(?![\w.])`);
  const token = new RegExp(String.raw`"|(?<![\w.+-])-?(?:${numbers})(?![\w.])`, 'g');
  return (text) => {
    if (!hint.test(text)) return text;
    const parts: string[] = [];
    let [joined, done] = ['', 0];
    token.lastIndex = 0;
    for (let match = token.exec(text); match; match = token.exec(text)) {
      if (match[0] === '"') token.lastIndex = endOfString(text, match.index);
      else {
        if (parts.push(text.slice(done, match.index), replace(match[0])) >= MAX_PARTS)
          joined += parts.splice(0).join('');
        done = token.lastIndex;
      }
    }
    return joined + parts.join('') + text.slice(done);
  };
}

/** A regular expression would overflow its stack on a string of millions of escapes. */
function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let slashes = 0;
    while (text[at - 1 - slashes] === '\\') slashes++;
    if (slashes % 2 === 0) return at + 1;
  }
  return text.length;
}

/** The text of the number that a string stands for, if it does. */
export function literalOf(text: string): string | undefined {
  return text.startsWith(MARK) ? text.slice(MARK.length) : undefined;
}

/** A long integer is a bigint, even if it is written as a float. One past the range of doubles is infinite. */
export function numberOf(literal: string): number | bigint {
  const [, digits] = /^(-?\d{16,309})(?:\.0+)?$/.exec(literal) ?? [];
  return digits ? BigInt(digits) : Number(literal.replace(/inf(inity)?$/i, 'Infinity'));
}
