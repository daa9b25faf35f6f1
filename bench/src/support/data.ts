import { ok } from 'node:assert';

export const MIB = 2 ** 20;

/** Fills an array with words that differ from each other and from zero. */
export function fillWithPattern<Words extends Uint32Array>(words: Words): Words {
  for (let index = 0; index < words.length; index++) words[index] = Math.imul(index + 1, 2654435761);
  return words;
}

/** Throws unless two arrays hold the same bytes. */
export function checkSame(actual: Uint32Array, expected: Uint32Array): void {
  const bytes = (words: Uint32Array) => Buffer.from(words.buffer, words.byteOffset, words.byteLength);
  ok(bytes(actual).equals(bytes(expected)), 'the data did not arrive intact');
}
