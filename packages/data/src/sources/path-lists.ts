import { types } from 'node:util';
import { Stream } from 'gpu-streams';
import { isIterable, wrongType } from '#support';
import { checkPath, expandGlob, type FilePath, isOnePath, type Paths } from '../formats/paths.js';

/** Whether a value is meant as paths. Other typed arrays, and a `Buffer` that no file could be named, are data. */
export function isPaths(value: unknown): value is Paths {
  if (types.isTypedArray(value)) return Buffer.isBuffer(value) && value.length <= 4096 && !value.includes(0);
  if (value instanceof Stream) return false; // It is iterable, but would wait for commands until it is closed.
  return isOnePath(value) || isIterable(value);
}

/** Each path of `value`. Only a plain string may be a glob. There is at least one. */
export async function* eachPath(
  name: string,
  value: unknown,
): AsyncGenerator<{ path: string; mayBeGlob: true } | { path: FilePath; mayBeGlob: false }> {
  if (!isOnePath(value) && !isPaths(value)) throw wrongType(name, 'a path or a list of paths', value);
  let isEmpty = true;
  for await (const entry of isOnePath(value) ? [value] : (value as Iterable<unknown>)) {
    const path = checkPath(`each of ${name}`, entry);
    isEmpty = false;
    yield path === entry && typeof path === 'string' ? { path, mayBeGlob: true } : { path, mayBeGlob: false };
  }
  if (isEmpty) throw new RangeError(`The list of paths for ${name} is empty`);
}

/** The files that `value` names, with each glob replaced by its matches. There is at least one. */
export async function expandPaths(name: string, value: unknown): Promise<FilePath[]> {
  const files: FilePath[][] = [];
  for await (const { path, mayBeGlob } of eachPath(name, value))
    files.push(mayBeGlob ? await expandGlob(path) : [path]);
  return files.flat();
}
