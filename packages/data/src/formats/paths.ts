import { Dirent } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { types } from 'node:util';
import { GpuError, printable, show, wrongType } from '#support';

/** A file, in any form that Node gives: a string, a `file:` URL or its text, a `Buffer` or a `Dirent`. */
export type Path = string | URL | Buffer | Dirent;

/** One file or glob, or several in an array or any other iterable. */
export type Paths = Path | Iterable<Path> | AsyncIterable<Path>;

/** A path as `node:fs` takes it. A name that is not UTF-8 stays bytes. */
export type FilePath = string | Buffer;

/** More than the files that a process can map by default. */
const MAX_RANGE = 65_536;
const MAX_PATH_BYTES = 4096;

export function isOnePath(value: unknown): boolean {
  return (
    typeof value === 'string' || value instanceof URL || value instanceof Dirent || types.isUint8Array(value)
  );
}

export function checkPath(name: string, value: unknown): FilePath {
  if (typeof value === 'string' && !value.startsWith('file://')) return value;
  if (typeof value === 'string' || value instanceof URL) return fileURLToPath(value);
  if (types.isUint8Array(value) && (value.length > MAX_PATH_BYTES || value.includes(0)))
    throw new TypeError(
      `Expected ${name} to be a path, but got ${value.length} bytes that are none. To decode pictures that are in memory, use createImageDecoder of gpu-streams/pictures`,
    );
  if (types.isUint8Array(value)) return Buffer.from(value);
  if (!(value instanceof Dirent)) throw wrongType(name, 'a path', value);
  return Buffer.concat([value.parentPath, '/', value.name].map((part) => Buffer.from(part)));
}

export function showPath(path: FilePath): string {
  return printable(JSON.stringify(path.toString()));
}

/** The sorted matches of a pattern, or the pattern itself if it is a plain name. `nodir` leaves folders out. */
export async function expandGlob(pattern: string, nodir = true): Promise<string[]> {
  if (!/[*?[{(]/.test(pattern) || (await lstat(pattern).catch(() => undefined))) return [pattern];
  const { Glob, glob, hasMagic, unescape: literal } = await import('glob');
  const matches: string[] = [];
  for (const member of expandRanges(pattern)) {
    // Names with no wildcard are kept unseen, so that opening a missing one is an error.
    const found = hasMagic(member)
      ? await glob(member, { nodir })
      : new Glob(member, {}).patterns.map((name) => literal(name.globString()));
    if (found.length === 0)
      throw new GpuError(
        'BAD_DATA',
        `Cannot read ${showPath(member)}: no such file, and none that matches it`,
      );
    for (const path of found) matches.push(path);
  }
  return sortNaturally([...new Set(matches)]);
}

/** The glob library would pass over a shard that is missing from a range, so each member is looked for by itself. */
function expandRanges(pattern: string): string[] {
  const range = /\{(\d+)\.\.(\d+)(?:\.\.([1-9]\d*))?\}/.exec(pattern);
  if (!range) return [pattern];
  const [whole, from = '', to = '', step = '1'] = range;
  const width = /^0\d/.test(from) || /^0\d/.test(to) ? Math.max(from.length, to.length) : 0;
  const distance = Number(to) - Number(from);
  const length = Math.floor(Math.abs(distance) / Number(step)) + 1;
  const endings = expandRanges(pattern.slice(range.index + whole.length));
  if (!(length * endings.length <= MAX_RANGE))
    throw new RangeError(`The ranges of ${show(pattern)} name files past the limit of ${MAX_RANGE}`);
  return Array.from({ length }, (_, i) => Number(from) + i * Math.sign(distance) * Number(step)).flatMap(
    (number) =>
      endings.map((ending) => pattern.slice(0, range.index) + String(number).padStart(width, '0') + ending),
  );
}

/** Sorts by character, but numbers by value, so that `part-2` precedes `part-10`. No locale has a say. */
export function sortNaturally(paths: string[]): string[] {
  const keyOf = (path: string) => `${path.replace(/\d+/g, (digits) => digits.padStart(24, '0'))}\0${path}`;
  return paths
    .map((path) => ({ path, key: keyOf(path) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ path }) => path);
}
