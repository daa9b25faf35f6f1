import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root } from './shell.js';

/** @param {string} page A path within the checkout. */
const proseOf = (page) => readFileSync(join(root, page), 'utf8').replace(/^ *```[\s\S]*?^ *```/gm, '');

/**
 * The anchors that GitHub gives a page's headings.
 * @param {string} page
 */
function anchorsOf(page) {
  const headings = proseOf(page).match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

/**
 * The links of a Markdown page to a file or a heading that the checkout does not have.
 * @param {string} page
 */
export function brokenLinksOf(page) {
  const links = proseOf(page).match(/(?<=\]\()(?!https?:)[^)\s]+(?=\))/g) ?? [];
  const isBroken = (/** @type {string} */ link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(root, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  };
  return links.filter(isBroken).map((link) => `${page}: ${link}`);
}
