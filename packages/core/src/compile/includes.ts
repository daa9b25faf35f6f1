import { access } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Request } from './request.js';

const INCLUDE =
  /(?:^|\*\/)[ \t]*#(?:[ \t]|\/\*.*?\*\/)*include(?:_next)?\s*(?:"([^"\n]+)"|<([^>\n]+)>)?|__has_include/gm;

/**
 * The names that the source and its headers include from anywhere but those headers. A name is undefined
 * where a macro gives it.
 */
export function outsideIncludes({ source, headers }: Request): (string | undefined)[] {
  return [['', source] as const, ...headers].flatMap(([path, text]) =>
    Array.from(
      text.replace(/\\\r?\n/g, '').matchAll(INCLUDE),
      ([, quoted, angled]) => quoted ?? angled,
    ).filter((name) => !name || !(headers.has(name) || headers.has(join(dirname(path), name)))),
  );
}

/** The headers, with each `#include` of a neighbour spelt in full, since NVRTC matches only whole names. */
export function withFullIncludeNames(headers: Request['headers']): [name: string, text: string][] {
  return Array.from(headers, ([path, text]) => [
    path,
    text.replace(INCLUDE, (directive, quoted = '') => {
      const neighbour = join(dirname(path), quoted);
      return quoted && headers.has(neighbour)
        ? directive.replace(`"${quoted}"`, () => `"${neighbour}"`)
        : directive;
    }),
  ]);
}

const exists = (path: string) =>
  access(path).then(
    () => true,
    () => false,
  );

/** Those of `names` that none of the folders has. */
export async function missingFrom(
  folders: readonly string[],
  names: readonly (string | undefined)[],
): Promise<string[]> {
  const missing: string[] = [];
  for (const name of new Set(names)) {
    if (name && !(await Promise.all(folders.map((folder) => exists(join(folder, name))))).includes(true))
      missing.push(name);
  }
  return missing;
}

/** Whether a compile may read a file of the user's, which can change while the request stays the same. */
export async function readsUsersFiles(request: Request): Promise<boolean> {
  const { folders, flags } = request.options;
  if (flags.some((flag) => flag.includes('include'))) return true;
  for (const name of outsideIncludes(request)) {
    if (!name || folders.length > 0 || (await exists(name))) return true;
  }
  return false;
}
