import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './shell.js';

const BLOCK = /^[ \t]*```(?:ts|typescript)\b.*\n([\s\S]*?)^[ \t]*```/gm;

/**
 * The TypeScript blocks of a Markdown page, each with the number of the line that opens it.
 * @param {string} page A path within the checkout.
 */
export function samplesOf(page) {
  const text = readFileSync(join(root, page), 'utf8');
  return [...text.matchAll(BLOCK)].map(({ 1: code = '', index }) => ({
    code,
    line: text.slice(0, index).split('\n').length,
  }));
}
