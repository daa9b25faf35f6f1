import { readdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { refusal } from './errors.js';

/**
 * The real path of the first file that these steps lead to from `folder`. A step is a path, or a pattern for one name.
 * A glob library would hold the event loop for many milliseconds on its first use.
 */
export async function findFile(
  folder: string,
  ...[step, ...rest]: (string | RegExp)[]
): Promise<string | undefined> {
  if (step === undefined) return realpath(folder).catch(() => undefined);
  if (typeof step === 'string') return findFile(join(folder, step), ...rest);
  const names = await readdir(folder).catch(() => []);
  for (const name of names.filter((each) => step.test(each)).sort()) {
    const found = await findFile(join(folder, name), ...rest);
    if (found) return found;
  }
  return undefined;
}

/** Matches the file of a shared library such as `libtorch`, with or without a version. */
export function libraryFile(name: string): RegExp {
  return new RegExp(`^${name}\\.so(\\.\\d+)*$`);
}

/** The real path of a library that the user has named by its file, its folder, or the folder above `lib`. */
export async function namedLibrary(path: string, name: string): Promise<string> {
  const real = await findFile(path);
  if (!real) throw refusal('UNSUPPORTED', `there is no ${name}.so at ${path}, which does not exist`);
  if (libraryFile('.*').test(real)) return real;
  const found = (await findFile(real, libraryFile(name))) ?? (await findFile(real, 'lib', libraryFile(name)));
  if (!found) throw refusal('UNSUPPORTED', `there is no ${name}.so in ${path}`);
  return found;
}
