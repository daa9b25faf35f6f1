import { realpath } from 'node:fs/promises';
import { glob } from 'glob';
import { refusal } from './errors.js';

/** The real path of the first file in `folder` that matches, if there is one. */
export async function findFile(folder: string, pattern: string): Promise<string | undefined> {
  const [first] = (await glob(pattern, { cwd: folder, absolute: true, nodir: true })).sort();
  return first && realpath(first);
}

/** The real path of a library that the user has named by its file or by its folder. */
export async function namedLibrary(path: string, fileName: string): Promise<string> {
  const real = await realpath(path).catch((cause) => {
    throw refusal('UNSUPPORTED', `there is no ${fileName} at ${path}, which does not exist`, cause);
  });
  if (/\.so(\.\d+)*$/.test(real)) return real;
  const found = await findFile(real, `{.,lib}/${fileName}*`);
  if (!found) throw refusal('UNSUPPORTED', `there is no ${fileName} in ${path}`);
  return found;
}
