import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

const DOCS = '/usr/share/doc';
/** Debian's packages of manuals that come with their sources. */
export const MANUALS = 'python3.11-doc linux-doc-6.1 llvm-15-doc clang-15-doc cmake-doc python-django-doc';

/**
 * Distinct paragraphs of those manuals, or of the file that
 * PARAGRAPHS names, with one a line. They come in a fixed, shuffled order.
 */
export async function readParagraphs(): Promise<string[]> {
  if (process.env.PARAGRAPHS) return (await readFile(process.env.PARAGRAPHS, 'utf8')).trimEnd().split('\n');
  const paragraphs = new Set<string>();
  for (const manual of (await readdir(DOCS))
    .filter((name) => /^(python3\.\d+$|linux-doc-|llvm-|clang-|cmake|python-django)/.test(name))
    .sort()) {
    const folder = join(DOCS, manual, 'html/_sources');
    const files = await readdir(folder, { recursive: true }).catch(() => []);
    for (const file of files
      .filter((name) => name.endsWith('.txt') && !name.startsWith('translations'))
      .sort()) {
      for (const block of (await readFile(join(folder, file), 'utf8')).split(/\n\s*\n/)) {
        const paragraph = block.trim().replace(/\s+/g, ' ');
        // This leaves out most headings and rules.
        if (paragraph.split(' ').length >= 2 && !/([-=~^*])\1{5}/.test(paragraph)) paragraphs.add(paragraph);
      }
    }
  }
  const keyed = [...paragraphs].map((paragraph, i) => ({ paragraph, key: Math.imul(i, 0x9e3779b1) >>> 0 }));
  return keyed.sort((a, b) => a.key - b.key).map(({ paragraph }) => paragraph);
}

/** The model that embeds them. */
export const MINILM = 'sentence-transformers/all-MiniLM-L6-v2';
