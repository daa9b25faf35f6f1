import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './shell.js';

const BLOCK = /^[ \t]*```(\w+).*\n([\s\S]*?)^[ \t]*```/gm;

/**
 * The blocks of one language in a Markdown page, each with the number of the line that opens it, and with what its
 * comments say that it prints. A `js` block is a whole program, and a `ts` block a module.
 * @param {string} page A path within the checkout.
 * @param {'js' | 'ts'} language
 */
export function samplesOf(page, language) {
  const text = readFileSync(join(root, page), 'utf8');
  return [...text.matchAll(BLOCK)]
    .filter((match) => match[1] === language)
    .map(({ 2: code = '', index }) => ({
      code,
      line: text.slice(0, index).split('\n').length,
      prints: Array.from(code.matchAll(/\/\/ Prints: (.*)/g), ([, line = '']) => line),
    }));
}
